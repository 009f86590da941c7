//! Matrices of latencies.

use hustings_topology::Format;
use proptest::prelude::*;

use crate::{assert_refused, both_ways, cases, read, spelt};

#[test]
fn one_matrix_saved_many_ways() {
    for text in [
        ",a,b,c\na,0,10,20\nb,11,0,30\nc,21,31,0\n",
        "Round trips\n\nFrom/to;c;A;b\na;20;2,5;10\nb;30;11;-\nc;;21;31\n;;;\n",
        "From \\ To  a b c\na 0 10 20\nb 11 0 30\nc 21 31 0\n",
        "   a  b  c\na  0 10 20\nb 11  0 30\nc 21 31  0\n",
        "a,b,c\n0,10,20\n11,0,30\n21,31,0\n",
        "a - 10ms 20ms\nb 11ms - 30ms\nc 21ms 31ms -\n",
        "RTT (s),a,b,c\na,0,0.01,0.02\nb,0.011,0,0.03\nc,0.021,0.031,0\n",
        "Sites,,,,\n,,a,b,c\n,a,,10,20\n,b,11,,30\n,c,21,31,\n",
    ] {
        let graph = read("f.csv", text);
        assert_eq!(
            graph.nodes().map(|node| graph.name(node)).collect::<String>(),
            "abc",
            "{text:?}"
        );
        let mut latencies = both_ways(&graph);
        latencies.sort_unstable();
        assert_eq!(latencies, [[10, 11], [20, 21], [30, 31]], "{text:?}");
        assert_eq!(graph.summary().format, Some(Format::Matrix));
    }
}

#[test]
fn a_blank_or_a_zero_is_no_link_and_is_counted() {
    let graph = read("f.csv", ",a,b,c\na,0,5,0\nb,,0,7\nc,,8,0\n");
    assert_eq!((&*spelt(&graph), both_ways(&graph)), ("a-b,b-c", vec![[5, 5], [7, 8]]));
    assert!(graph.summary().to_string().contains("blanks and zeros off the diagonal: 3"));
    assert_eq!(both_ways(&read("f.txt", "a b c\na 0\nb 5 0\nc 6 7 0\n")), [[5; 2], [6; 2], [7; 2]]);
    for text in ["- 5 6\n5 - 7\n6 7 -\n", ",5.5,6\n5.5,,7\n6,7,\n"] {
        assert_eq!(both_ways(&read("f.txt", text)), [[5; 2], [6; 2], [7; 2]], "{text:?}");
    }
    assert_eq!(spelt(&read("f.txt", "0 5 inf\n5 0 8\nInf 8 0\n")), "0-1,1-2");
    let adjacency = read("f.csv", "0,1,0\n1,0,1\n0,1,0\n");
    assert_eq!((&*spelt(&adjacency), adjacency.link_latencies()), ("0-1,1-2", None));
}

#[test]
fn the_title_or_the_corner_says_what_the_values_are() {
    let matrix = |top| read("f.csv", format!("{top},a,b,c\na,0,5,6\nb,7,0,8\nc,9,9,0\n"));
    for (top, first) in [
        ("# latency in us\n", 5),
        ("Latency in us\n", 5),
        ("rtt_us", 5),
        ("RTT(us)", 5),
        ("Regions (US)", 5000),
        ("Sites near us\n", 5000),
        ("To \\ From", 7000),
    ] {
        let graph = matrix(top);
        let from_a = usize::from(graph.links()[0][0].index() != 0);
        assert_eq!(graph.link_latencies().unwrap()[0][from_a].unwrap().as_micros(), first, "{top}");
    }
    let distances = matrix("Distance (km)");
    assert_eq!(distances.link_latencies(), None);
    assert!(distances.summary().to_string().contains("`Distance (km)`"));
}

#[test]
fn a_measured_diagonal_may_be_noisy() {
    let graph = read("f.txt", "9 5 6 7 8\n5 1 6 7 8\n5 6 1 7 8\n5 6 7 1 8\n5 6 7 8 1\n");
    assert_eq!((graph.node_count(), graph.links().len()), (5, 10));
}

#[test]
fn a_matrix_that_is_not_whole_is_refused() {
    for (text, naming) in [
        (",a,b,c\na,0,1,2\nb,1,0,3\n", "line 1: the column `c` has no row"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\nMean,1,1,2\n", "line 5: the row `Mean` has no column"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2\n", "line 4: `c 2` needs a value for each"),
        (",a,b,c\na,0,1,2\nb,1,0,slow\nc,2,3,0\n", "line 3: `slow` is not a latency"),
        (",5,6,7\n5,,8,9\n6,8,,4\n7,9,4,\n", "say --header"),
        ("0 5 6 7\n5 0 8 9\n6 8 0 4\n", "3 rows"),
        ("0 5 6\n5 0 -1\n6 8 0\n", "line 2: `-1` is not a latency"),
    ] {
        assert_refused("f.csv", text, naming);
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn every_cell_is_the_latency_from_its_row_to_its_column(
        size in 3..12_usize,
        values in prop::collection::vec(2..300_u128, 144),
        has_row_labels: bool,
        has_header: bool,
        prefix in "(|r|eu-west-)",
        gap in "[,; \t|]",
    ) {
        let value = |from: usize, to: usize| if from == to { 0 } else { values[from * 12 + to] };
        let line = |label: String, cells: Vec<String>| {
            let label = has_row_labels.then_some(label);
            label.into_iter().chain(cells).collect::<Vec<_>>().join(&gap) + "\n"
        };
        let label = |node| format!("{prefix}{node}");
        let cells = |from| (0..size).map(|to| value(from, to).to_string()).collect();
        let row = |from| line(label(from), cells(from));
        let header = has_header.then(|| line(String::new(), (0..size).map(label).collect()));
        let text: String = header.into_iter().chain((0..size).map(row)).collect();
        let pairs = (0..size).flat_map(|a| (a + 1..size).map(move |b| (a, b)));
        let expected: Vec<_> = pairs.map(|(a, b)| [value(a, b), value(b, a)]).collect();
        prop_assert_eq!(both_ways(&read("f.txt", &text)), expected, "{}", text);
    }
}
