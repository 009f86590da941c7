//! A random graph, written in each format, reads back the same; and no damage to the text makes a
//! reader panic.

use hustings_topology::{TableOptions, Topology};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use crate::{cases, read, spelt};

type Links = Vec<(String, String)>;

fn links() -> impl Strategy<Value = Links> {
    let names = prop::collection::vec("[a-cé0-9]([a-c <>&\",;#/{}=\\[\\]-]{0,3}[a-c])?", 1..8);
    (names, prop::collection::vec(any::<(Index, Index)>(), 1..16)).prop_map(|(names, ends)| {
        ends.iter().map(|(a, b)| (a.get(&names).clone(), b.get(&names).clone())).collect()
    })
}

/// The graph in every format, under a file's name.
fn written(links: &Links) -> Vec<(&'static str, String)> {
    let graph = Topology::from_links(links.iter().cloned());
    let names: Vec<_> = graph.nodes().map(|node| graph.name(node)).collect();
    let nodes =
        |write: &dyn Fn(&str) -> String| names.iter().map(|name| write(name)).collect::<String>();
    let edges = |write: &dyn Fn(&str, &str) -> String| {
        links.iter().map(|(a, b)| write(a, b)).collect::<String>()
    };
    let xml = |name: &str| {
        format!("\"{}\"", name.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;"))
    };
    let dot = |name: &str| format!("\"{}\"", name.replace('"', "\\\""));
    let csv = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let graphml = nodes(&|name| format!("<node id={}/>", xml(name)))
        + &edges(&|a, b| format!("<edge source={} target={}></edge>\n", xml(a), xml(b)));
    let gml = edges(&|a, b| format!("edge [ source {} target {} ]\n", xml(a), xml(b)))
        + &nodes(&|name| format!("node [ id {} ]", xml(name)));
    let json = json!({
        "nodes": names.iter().map(|name| json!({"id": name})).collect::<Vec<_>>(),
        "links": links.iter().map(|(a, b)| json!({"source": a, "target": b})).collect::<Vec<_>>(),
    });
    let mut files = vec![
        ("f.graphml", format!("<graphml><graph>{graphml}</graph></graphml>")),
        ("f.gml", format!("graph [ {gml} ]")),
        ("f.dot", format!("graph {{ {} }}", edges(&|a, b| format!("{} -- {}\n", dot(a), dot(b))))),
        ("f.json", json.to_string()),
        (
            "f.csv",
            format!("Source;Target\r\n{}", edges(&|a, b| format!("{};{}\r\n", csv(a), csv(b)))),
        ),
        (
            "f.csv",
            format!("weight,to,from\n{}", edges(&|a, b| format!("1,{},{}\n", csv(b), csv(a)))),
        ),
    ];
    if !names.iter().any(|name| name.contains('"')) {
        files
            .push(("f.edges", format!("from to\n{}", edges(&|a, b| format!("\"{a}\" \"{b}\"\n")))));
    }
    files
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn every_format_reads_back_whatever_its_extension(links in links()) {
        let expected = spelt(&Topology::from_links(links.iter().cloned()));
        for (file, text) in written(&links) {
            prop_assert_eq!(&spelt(&read(file, &text)), &expected, "{}", text);
            prop_assert_eq!(&spelt(&read("f.txt", &text)), &expected, "{}", text);
        }
    }

    #[test]
    fn a_table_without_a_header_loses_no_link(
        ends in prop::collection::vec((0..9, 0..9), 1..12),
        prefix in "(|r|node|10\\.0\\.0\\.)",
        gap in "[,; \t|]",
    ) {
        let links: Links =
            ends.iter().map(|(a, b)| (format!("{prefix}{a}"), format!("{prefix}{b}"))).collect();
        let text: String = links.iter().map(|(a, b)| format!("{a}{gap}{b}\n")).collect();
        match Topology::from_bytes("f.txt", text.as_bytes(), &TableOptions::default()) {
            Ok(graph) => prop_assert_eq!(spelt(&graph), spelt(&Topology::from_links(links))),
            Err(error) => prop_assert!(error.to_string().contains("--header"), "{}", error),
        }
    }

    #[test]
    fn a_bracketed_file_that_is_cut_short_is_refused(links in links(), cut: Index) {
        for (file, text) in written(&links).into_iter().take(4) {
            let short = &text.as_bytes()[..cut.index(text.len())];
            prop_assert!(
                Topology::from_bytes(file, short, &TableOptions::default()).is_err(),
                "{}",
                text
            );
        }
    }

    #[test]
    fn damaged_text_gives_a_graph_or_names_the_file(
        links in links(),
        from: Index,
        to: Index,
        noise in "\\PC{0,4}|[\\]\\[{}<>\"\\\\,;#\n\r-]{1,4}",
    ) {
        for (file, text) in written(&links) {
            let bytes = text.as_bytes();
            let damaged = [
                &bytes[..from.index(bytes.len())],
                noise.as_bytes(),
                &bytes[to.index(bytes.len())..],
            ]
            .concat();
            match Topology::from_bytes(file, &damaged, &TableOptions::default()) {
                Ok(graph) => prop_assert!(graph.summary().largest > 0),
                Err(error) => prop_assert!(error.to_string().starts_with(file)),
            }
        }
    }
}
