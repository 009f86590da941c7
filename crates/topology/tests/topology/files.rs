//! The formats with a grammar, and what is kept from them.

use hustings_topology::{MAX_FILE_BYTES, NodeIndex, Position, Spec, TableOptions, Topology};

use crate::{assert_refused, build, micros, read, spelt};

fn labels(topology: &Topology) -> Vec<Option<&str>> {
    topology.nodes().map(|node| topology.label(node)).collect()
}

#[test]
fn graphml_keeps_labels_places_and_latencies() {
    let graph = read(
        "f.graphml",
        r#"<graphml xmlns:y="y">
          <key id="d0" for="node" attr.name="Label"/> <key id="d1" for="node" yfiles.type="nodegraphics"/>
          <key id="d2" for="edge" attr.name="latency"><default>3</default></key>
          <graph>
            <edge source="b" target="a"><data key="d2">250us</data></edge>
            <node id="a"><data key="d0">AT&amp;T <![CDATA[<1>]]></data></node>
            <node id="b"><data key="d1"><y:ShapeNode><y:Geometry x="1" y="2"/>
              <y:NodeLabel>Core
                router<y:LabelModel/></y:NodeLabel></y:ShapeNode></data>
              <graph><node id="b::c"/></graph></node>
            <node id="box"><graph/></node>
            <edge source="a" target="b::c"/>
          </graph></graphml>"#,
    );
    assert_eq!(spelt(&graph), r#"a,b-a,a-"b::c""#);
    assert_eq!(labels(&graph), [Some("AT&T <1>"), Some("Core router"), None]);
    assert_eq!(graph.position(NodeIndex(1)), Some(Position::Plane { x: 1.0, y: 2.0 }));
    assert_eq!(micros(&graph), [Some(250), Some(3000)]);
}

#[test]
fn gml_keeps_labels_places_and_latencies() {
    let graph = read(
        "f.gml",
        r#"Creator "x" # a comment [
        graph[ Note "a ] b" node [ id 1 label "K&#246;ln" Latitude 50.9 Longitude 6.96 ]
          node [ id 2 extra [ id 9 label "no" ] graphics [ x 1.5 y -2 ] ]
          edge [ id "e1" source 1 target 2 latency 1.5 ] ]"#,
    );
    assert_eq!((spelt(&graph).as_str(), labels(&graph)), ("1-2", vec![Some("Köln"), None]));
    assert_eq!(
        graph.position(NodeIndex(0)),
        Some(Position::Globe { latitude: 50.9, longitude: 6.96 })
    );
    assert_eq!(graph.position(NodeIndex(1)), Some(Position::Plane { x: 1.5, y: -2.0 }));
    assert_eq!(micros(&graph), [Some(1500)]);
}

#[test]
fn dot_has_the_nodes_and_edges_that_graphviz_sees() {
    for (body, expected) in [
        ("a--b--c; d", "a-b,b-c,d"),
        ("a:p:n -> b:\"q\" [x=1][y=<<b>--</b>>; z=\"]\"]", "a-b"),
        ("rankdir=LR; NODE [shape=box] graph [label=x] a", "a"),
        ("{a b} -> {c; c} -> d", "a,b,a-c,b-c,c-d"),
        ("a, b -> c", "a,b,a-c,b-c"),
        ("subgraph s {a} subgraph t {b} c -> subgraph s {d}", "a,b,c-a,c-d"),
        ("a -> { subgraph { b -> c } }", "a,b-c,a-b,a-c"),
        ("\"a\" + \"b\" -> \"c\\\nd\" // x -> y\n# z\n/* w */ -1.5--2", "ab-cd,\"-1.5\"-2"),
        ("subgraph a {subgraph s {x}} subgraph s {y} -> z", "x,y-z"),
        ("a\u{a0}b -> c\u{3000}d", "\"a\u{a0}b\"-\"c\u{3000}d\""),
        (r#""node" -> "c:\\""#, r#"node-"c:\\\\""#),
    ] {
        assert_eq!(spelt(&read("f.dot", format!("digraph {{ {body} }}"))), expected, "{body}");
    }
    let graph = read(
        "f.gv",
        r#"graph { a [label="Big\nApple", pos="1,2!"]; b [label="\N"]
           { edge [latency=2ms]; a -- b; b -- c [latency="7us"] } c -- a }"#,
    );
    assert_eq!(labels(&graph), [Some("Big Apple"), None, None]);
    assert_eq!(graph.position(NodeIndex(0)), Some(Position::Plane { x: 1.0, y: 2.0 }));
    assert_eq!(micros(&graph), [Some(2000), Some(7), None]);
}

#[test]
fn dot_defaults_and_later_values_apply_as_in_graphviz() {
    let graph = read(
        "f.dot",
        r#"graph { a [lat=1] a [lon=2] a [label=x, label=y] node [label=z] b; a; c [label=""]
           subgraph s { edge [latency=2] } subgraph s { a -- b; b -- c [latency=""] } c -- a }"#,
    );
    assert_eq!(labels(&graph), [Some("y"), Some("z"), None]);
    assert_eq!(
        graph.position(NodeIndex(0)),
        Some(Position::Globe { latitude: 1.0, longitude: 2.0 })
    );
    assert_eq!(micros(&graph), [Some(2000), None, None]);
}

#[test]
fn gml_has_entities_numbers_and_groups() {
    let graph = read(
        "f.gml",
        r#"graph [ node [ id 9 isGroup 1 ] node [ id 01 label "Z&uuml;rich" ]
           node [ id 2 label "AT&T &#233;" ] edge [ source 1 target +2 ] ]"#,
    );
    assert_eq!((&*spelt(&graph), labels(&graph)), ("1-2", vec![Some("Zürich"), Some("AT&T é")]));
}

#[test]
fn graphml_has_node_defaults_and_a_declared_encoding() {
    let graph = read(
        "f.graphml",
        b"<?xml version='1.0' encoding='ISO-8859-1'?><graphml>
          <key id='l' for='node' attr.name='label'><default>K\xf6ln</default></key>
          <graph><node id='a'/><node id='b'><data key='l'>Bonn</data></node></graph></graphml>",
    );
    assert_eq!(labels(&graph), [Some("Köln"), Some("Bonn")]);
}

#[test]
fn json_links_refer_to_nodes_by_id_place_or_name() {
    for (text, expected) in [
        (r#"{"links":[{"source":1,"target":2}],"nodes":[{"id":2},{"id":1},{"id":0}]}"#, "2,1-2,0"),
        (r#"{"nodes":[{"id":"a"},{"id":"b"}],"links":[{"source":0,"target":1}]}"#, "a-b"),
        (r#"{"nodes":[{"name":"a"},{"name":"a"}],"links":[{"source":0,"target":1}]}"#, "0-1"),
        (r#"{"nodes":[{"name":"a"},{"name":"b"}],"links":[{"source":"b","target":"a"}]}"#, "0,1-0"),
        (
            r#"{"nodes":[{"id":"a"},{"id":"b"}],"links":[{"source":{"id":"a"},"target":{"id":"b"}}]}"#,
            "a-b",
        ),
        (
            r#"{"nodes":[{"id":[0, 0]},{"id":[0,1]}],"edges":[{"source":[0,0],"target":[0, 1]}]}"#,
            r#""[0,0]"-"[0,1]""#,
        ),
        (
            r#"{"elements":{"nodes":[{"data":{"id":"0"}},{"data":{"id":"1"}}],"edges":[{"data":{"source":0,"target":1}}]}}"#,
            "0-1",
        ),
        (r#"{"graph":{"nodes":{"a":{},"b":{}},"edges":[{"from":"a","to":"b"}]}}"#, "a-b"),
        (r#"{"nodes":["a","b","c"],"edges":[["a","b"]]}"#, "a-b,c"),
        (
            r#"{"nodes":[{"ID":"x","id":"a"},{"ID":"x","id":"b"}],"edges":[{"Source":"y","source":"a","target":"b"}]}"#,
            "a-b",
        ),
        (r#"[{"source":["a b"],"target":["ab"]}]"#, r#""[\"a b\"]"-"[\"ab\"]""#),
        (
            r#"{"elements":{"nodes":[{"data":{"id":"(0, 0)","value":[0,0]}},{"data":{"id":"2.0","value":2.0}}],"edges":[{"data":{"source":[0,0],"target":2.0}}]}}"#,
            r#""(0, 0)"-2.0"#,
        ),
        (r#"[{"source":"a","target":"b"}]"#, "a-b"),
        (
            r#"[{"source":"\"NaN\\","target":"NaN","latency":NaN,"cost":-Infinity}]"#,
            r#""\"NaN\\"-NaN"#,
        ),
    ] {
        assert_eq!(spelt(&read("f.json", text)), expected, "{text}");
    }
    let mesh = read(
        "f.json",
        r#"{"nodes":[{"id":"a","label":"Roma","properties":{"location":{"lat":41.9,"lng":12.5}}},{"id":"b","pos":[1,2]}],
            "links":[{"source":"a","target":"b","properties":{"latency":"4ms"}}]}"#,
    );
    assert_eq!((labels(&mesh), micros(&mesh)), (vec![Some("Roma"), None], vec![Some(4000)]));
    assert_eq!(
        mesh.position(NodeIndex(0)),
        Some(Position::Globe { latitude: 41.9, longitude: 12.5 })
    );
    assert_eq!(mesh.position(NodeIndex(1)), Some(Position::Plane { x: 1.0, y: 2.0 }));
}

#[test]
fn a_broken_file_is_refused_with_its_line() {
    for (file, text, naming) in [
        ("f.txt", " \n", "empty"),
        ("f.gz", "\x1f\0\0", "compressed"),
        ("f.xml", "<gexf/>", "not GraphML"),
        ("f.graphml", "<graphml><graph>\n<node id='a'></graph>", "line 2: the XML is malformed"),
        (
            "f.graphml",
            "<graphml><graph><node id='a'/>\n<edge source='a' target='b'/></graph></graphml>",
            "line 2: a link ends at `b`",
        ),
        ("f.graphml", "<graphml><graph/><graph/></graphml>", "second graph"),
        ("f.graphml", "<graphml><graph><hyperedge/></graph></graphml>", "hyperedge"),
        ("f.gml", "graph [\nnode [ id 0 ]\nedge [ source 0", "line 3: the file ends"),
        ("f.gml", "graph [\nnode [ id 0 label New York ] ]", "line 2: `York` has no value"),
        ("f.dot", "graph {\nsw-1 -- b }", "line 2: `sw-1` is not a name"),
        ("f.json", r#"[{"source":1,"target":2,"latency":Infinity}]"#, "not a latency"),
        (
            "f.json",
            r#"{"name":"G","_subgraph_cnt":0,"edges":[{"tail":0,"head":1}]}"#,
            "Graphviz's JSON",
        ),
        ("f.dot", "graph { a } graph { b }", "one graph"),
        ("f.json", "{\"nodes\": [\n1,]}", "line 2: the JSON is malformed"),
        ("f.json", r#"{"nodes":[{"id":0}],"adjacency":[[]]}"#, "no list of `links`"),
        (
            "f.json",
            "{\"nodes\":[\"a\",\"b\"],\"links\":[[\"a\",\"b\"],\n[\"a\",\"c\"]]}",
            "line 2: a link ends at `c`",
        ),
    ] {
        assert_refused(file, text, naming);
    }
}

#[test]
fn limits_are_refusals() {
    assert_refused("f.dot", format!("graph {}", "{".repeat(200_000)), "limit");
    assert_refused("f.gml", format!("graph {}", "[ a ".repeat(200_000)), "limit");
    assert_refused(
        "f.graphml",
        format!("<graphml>{}", "<graph><node id='a'>".repeat(200_000)),
        "limit",
    );
    assert_refused("f.json", "[".repeat(200_000) + &"]".repeat(200_000), "lacks its `source`");
    assert_refused("f.csv", "a,".repeat(20_000), "limit");
    let many: String = (0..8000).map(|node| format!("{node} ")).collect();
    assert_refused("f.dot", format!("graph {{ {{{many}}} -- {{{many}}} }}"), "limit");
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    let told = |spec: Spec| spec.build(0, &TableOptions::default()).unwrap_err().to_string();
    assert!(told(Spec::file(huge.path())).contains("limit"));
    assert!(told(Spec::file("absent.gml")).starts_with("absent.gml: there is no such file"));
}

#[test]
fn text_is_utf_8_or_has_a_byte_order_mark() {
    let utf16: Vec<u8> =
        "\u{feff}from\tto\r\nKöln\tBonn\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(spelt(&read("f.txt", utf16)), "Köln-Bonn");
    assert_eq!(spelt(&read("f.txt", b"# K\xf6ln\na b\n")), "a-b");
    assert_refused("f.csv", b"from,to\nK\xf6ln,Bonn\n", "line 2: `K\u{fffd}ln` is not UTF-8");
}

#[test]
fn a_node_is_found_by_name_or_by_a_label_of_its_own() {
    let graph =
        read("f.dot", "graph { a [label=Denver]; b [label=Hub]; c [label=Hub]; d [label=a] }");
    assert_eq!(
        ["Denver", "id:a", "label:a", "id:d"].map(|text| graph.find(text).unwrap().0),
        [0, 0, 3, 3]
    );
    assert_eq!(graph.find_name_first("a"), Ok(NodeIndex(0)));
    assert_eq!([0, 1].map(|node| graph.reference(NodeIndex(node))), ["id:a", "b"]);
    let told = |text| graph.find(text).unwrap_err().to_string();
    assert!(told("a").contains("write `id:a` or `label:a`"));
    assert!(told("Hub").contains("ambiguous: 2 nodes have it; use a node's name, such as `b`"));
    assert!(told("denvre").contains("no node `denvre` in the topology; did you mean `Denver`?"));
}

#[test]
fn geo_latency_is_distance_in_fibre() {
    let geo = |body: &str| {
        let graph = read("f.dot", format!("graph {{ {body} }}"));
        graph
            .geo_latencies()
            .map(|all| all.iter().map(|latency| latency.as_micros()).collect::<Vec<_>>())
    };
    // A degree of a great circle is 111.195 km, which takes 544.5 µs.
    assert_eq!(geo("a [lat=0 lon=0] b [lat=90 lon=0] a -- b"), Ok(vec![49_004]));
    assert_eq!(geo("a [lat=0 lon=179] b [lat=0 lon=-179] a -- b"), Ok(vec![1089]));
    assert_eq!(
        geo("a [lat=0 lon=0] b [lat=0 lon=6] a -- j -- k -- b -- stub"),
        Ok(vec![1089, 1089, 1089, 1])
    );
    assert!(geo("a [lat=0 lon=0] a -- b; c -- d").unwrap_err().to_string().contains("`c`, `d`"));
    assert!(geo("a [x=0 y=0] b [x=1 y=1] a -- b").is_err());
    assert!(build("ring:3", 0).geo_latencies().is_err());
}

#[test]
fn the_summary_tells_what_was_read() {
    let summary =
        read("f.dot", "graph { a [lat=1 lon=2 label=A] a -- b [latency=2] b -- a -- a; c }")
            .summary();
    let expected = "\
format       DOT
nodes        3
links        1
components   2, the largest with 2 nodes
degrees      min 0, mean 0.67, max 1
isolated     1 node
merged       1 parallel or reverse edge
dropped      1 self-loop
labels       1 node
coordinates  1 node with latitude and longitude
latencies    1 link, from 2ms to 2ms
note         a latency without a unit was read as milliseconds
note         latency `geo` places a node without coordinates amid its neighbours: 2 of 3, such as `b`, `c`";
    assert_eq!(summary.to_string(), expected);
}

#[test]
fn the_summary_points_out_names_that_mislead() {
    let notes = read("f.dot", "graph { 0 [label=1]; 1 [label=2]; Bonn -- BONN }").summary().notes;
    assert!(notes[0].starts_with("`1` is one node's id and another's label"));
    assert_eq!(notes[1], "`Bonn` and `BONN` are different nodes");
}
