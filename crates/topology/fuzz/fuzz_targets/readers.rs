//! Any bytes, as any kind of file, give an error or a simple graph that can be spelt out and
//! read back.

#![no_main]

use hustings_topology::{Spec, TableOptions, Topology};

const FILES: [&str; 5] = ["f.graphml", "f.gml", "f.dot", "f.json", "f.csv"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, bytes @ ..] = data else { return };
    let choice = usize::from(*choice);
    let table = TableOptions {
        header: [None, Some(true), Some(false)][choice / 5 % 3],
        columns: [None, Some(["3", "1"]), Some(["a", "b"])][choice / 15 % 3]
            .map(|names| names.map(String::from)),
    };
    let _ = String::from_utf8_lossy(bytes).parse::<Spec>();
    let Ok(read) = Topology::from_bytes(FILES[choice % 5], bytes, &table) else { return };
    let _ = read.geo_latencies();
    assert_eq!(read.summary().links, read.links().len());
    let spelt = Spec::inline(&read).build(0, &table).expect("the inline form reads back");
    assert_eq!((spelt.node_count(), spelt.links()), (read.node_count(), read.links()));
});
