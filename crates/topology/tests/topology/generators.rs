//! Specs, and the graphs that need no file.

use std::collections::BTreeSet;

use hustings_topology::{NodeIndex, Spec, TableOptions, Topology};
use proptest::prelude::*;

use crate::{build, cases, spelt};

fn numbered(spec: &str) -> Vec<[u32; 2]> {
    build(spec, 0).links().iter().map(|ends| ends.map(|end| end.0)).collect()
}

#[test]
fn small_members_are_the_graphs_that_their_names_say() {
    assert_eq!(numbered("hypercube:2"), [[0, 1], [2, 3], [0, 2], [1, 3]]);
    assert_eq!(numbered("ring:3"), [[0, 1], [1, 2], [2, 0]]);
    assert_eq!(numbered("ring:2"), [[0, 1]]);
    assert_eq!(numbered("path:3"), [[0, 1], [1, 2]]);
    assert_eq!(numbered("star:3"), [[0, 1], [0, 2]]);
    assert_eq!(numbered("complete:3"), [[0, 1], [0, 2], [1, 2]]);
    assert_eq!(numbered("grid:2x3"), [[0, 1], [0, 3], [1, 2], [1, 4], [2, 5], [3, 4], [4, 5]]);
    assert_eq!(numbered("torus:2x2"), numbered("grid:2x2"));
    let torus = build("torus:3x5", 0).summary().degrees;
    assert_eq!((torus.min, torus.max), (4, 4));
    assert_eq!(build("hypercube:0", 0).node_count(), 1);
    assert_eq!(build("hypercube:4", 0).hypercube_dimension(), Some(4));
    assert_eq!(build("ring:4", 0).hypercube_dimension(), None);
}

#[test]
fn random_graphs_have_the_links_asked_for() {
    for (spec, links) in
        [("random:100", 400), ("random:5", 10), ("random:50:49", 49), ("random:300:44849", 44_849)]
    {
        assert_eq!(numbered(spec).len(), links, "{spec}");
    }
}

/// Saved scenarios hold only a seed, so what it means must never change.
#[test]
fn a_seed_gives_one_graph_for_good() {
    assert_eq!(spelt(&build("random:6:8", 7)), "0-1,0-2,1-3,2-4,1-5,2-3,3-4,3-5");
    assert_eq!(
        spelt(&build("random:12:12", 7)),
        "0-1,0-2,1-3,2-4,1-5,5-6,4-7,1-8,8-9,8-10,0-11,6-7"
    );
    assert_ne!(build("tree:20", 1).links(), build("tree:20", 2).links());
}

#[test]
fn a_bad_spec_says_what_to_do() {
    for (spec, naming) in [
        ("hypercube:60", "limit"),
        ("hypercube:99999999999999999999", "limit"),
        ("complete:3000000", "limit"),
        ("grid:4294967295x4294967295", "limit"),
        ("random:100000:60000000", "limit"),
        ("rnig:5", "did you mean `ring`"),
        ("mesh:5", "torus:RxC"),
        ("ring", "ring:N"),
        ("ring:-1", "ring:N"),
        ("grid:3", "grid:RxC"),
        ("torus:0x3", "at least 1"),
        ("random:5:3", "from 4 to 10"),
        ("random:5:11", "from 4 to 10"),
        ("links:", "a name is missing"),
        ("links:a b", "double quotes"),
        ("links:a-\"b", "closing quote"),
        ("", "give a file"),
    ] {
        let told = spec.parse::<Spec>().unwrap_err().to_string();
        assert!(told.contains(naming), "{spec}: {told}");
    }
}

#[test]
fn any_path_reads_back_as_a_path() {
    for path in ["net.gml", r"C:\nets\a.gml", "ring:5", "ring", "file:x", "links:a-b", "dir/a:b"] {
        let spec = Spec::file(path);
        assert_eq!(spec.to_string().parse(), Ok(spec));
    }
    assert_eq!(Spec::file("net.gml").to_string(), "net.gml");
}

#[test]
fn a_generated_node_has_one_name() {
    let ring = build("ring:12", 0);
    assert_eq!(ring.find("11"), Ok(NodeIndex(11)));
    for text in ["12", "011", "+1", ""] {
        assert!(ring.find(text).unwrap_err().to_string().contains("0 to 11"));
    }
}

fn generator() -> impl Strategy<Value = String> {
    prop_oneof![
        "hypercube:[0-6]",
        "(ring|path|star|complete|tree|random):[1-9][0-9]?",
        "(grid|torus):[1-7]x[1-7]",
        (1..40u32).prop_flat_map(
            |n| (n - 1..=n * (n - 1) / 2).prop_map(move |links| format!("random:{n}:{links}"))
        ),
    ]
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn generated_graphs_are_simple_and_connected(spec in generator(), seed: u64) {
        let graph = build(&spec, seed);
        let distinct: BTreeSet<_> = graph
            .links()
            .iter()
            .filter(|[a, b]| a != b)
            .map(|&[a, b]| (a.min(b), a.max(b)))
            .collect();
        prop_assert_eq!(distinct.len(), graph.links().len());
        prop_assert_eq!(graph.summary().components, 1);
        prop_assert_eq!(spec.parse::<Spec>()?.to_string(), spec);
    }

    #[test]
    fn smaller_members_are_smaller_and_in_order(spec in generator()) {
        let size = |spec: &Spec| {
            let graph = build(&spec.to_string(), 0);
            (graph.node_count(), graph.links().len())
        };
        let spec: Spec = spec.parse()?;
        let sizes: Vec<_> = spec.smaller().iter().map(size).collect();
        prop_assert!(sizes.is_sorted() && sizes.iter().all(|&smaller| smaller < size(&spec)));
        prop_assert!(!sizes.is_empty() || size(&spec).0 <= 2);
    }

    #[test]
    fn the_inline_form_keeps_names_and_order(
        links in prop::collection::vec(("[ab,\"\\\\ é-]{0,2}", "[ab1]{1,2}"), 1..12),
    ) {
        let graph = Topology::from_links(links);
        let again =
            Spec::inline(&graph).to_string().parse::<Spec>()?.build(0, &TableOptions::default())?;
        prop_assert_eq!(again.links(), graph.links());
        prop_assert!(
            again
                .nodes()
                .map(|node| again.name(node))
                .eq(graph.nodes().map(|node| graph.name(node)))
        );
    }
}
