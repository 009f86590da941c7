//! Costs over a family of sizes, from Rust and from the command line.

use hustings::catalog::{flood, gossip};
use hustings::lab::{CancellationToken, Cost};
use hustings::{Bounds, Result, Scale, Scenario, Series};
use hustings_tests::Scratch;
use serde_json::json;

fn ring(size: u64) -> Result<Scenario> {
    Scenario::on(&format!("ring:{size}"))
}

#[test]
fn a_row_sums_up_its_runs_on_any_number_of_threads() -> Result<()> {
    let gossip = gossip();
    let depth = |seed| Ok(gossip.run(&ring(5)?.seed(seed))?.depth.into());
    let depths = (0..8).map(depth).collect::<Result<Vec<u64>>>()?;
    let (mean, max) = (depths.iter().sum::<u64>() as f64 / 8.0, *depths.iter().max().unwrap());
    for jobs in [1, 3] {
        let report = Scale::new([5], 8).series(Series::new(&gossip, ring)).jobs(jobs).run()?;
        assert_eq!(report.rows[0].depth, Cost { mean, max, bound: None });
        assert_eq!(report.rows[0].messages.max, 500);
    }
    Ok(())
}

#[test]
fn each_run_is_held_against_its_own_bound() {
    let moody = flood().bounds(|setup| {
        let messages = if setup.network.seed() >= 6 { 8.5 } else { 1000.0 };
        Bounds { messages: Some(messages), depth: None }
    });
    let error = hustings::scale(&moody, "ring:{}", [4, 8], 9).unwrap_err().to_string();
    assert!(error.contains("flood at size 8, seed 6") && !error.contains("size 4,"), "{error}");
    assert!(error.contains("messages: 9 is over the bound of 8"), "{error}");
}

#[test]
fn depth_has_a_bound_too_and_none_is_claimed_outside_the_model() -> Result<()> {
    let shallow = flood().bounds(|_| Bounds { messages: None, depth: Some(1.0) });
    assert!(
        hustings::scale(&shallow, "ring:{}", [8], 1).unwrap_err().to_string().contains("depth:")
    );
    let cut = Series::new(&shallow, |size| ring(size)?.fault("cut 0 -- 1"));
    assert_eq!(Scale::new([8], 1).series(cut).run()?.rows[0].depth.bound, None);
    Ok(())
}

#[test]
fn an_interrupt_is_no_pass() -> Result<()> {
    let (flood, interrupt) = (flood(), CancellationToken::new());
    interrupt.cancel();
    let report =
        Scale::new([8], 1).series(Series::new(&flood, ring)).interrupt(interrupt).report()?;
    assert!(report.rows.is_empty() && !report.is_pass() && !report.is_failure());
    Ok(())
}

#[test]
fn one_command_compares_series_as_a_table_csv_and_a_plot() {
    let scratch = Scratch::default();
    let words = r#"scale gossip --topology 'ring:{}' --sizes 4,32 --set 'hops={}' --latency 1ms --runs 2
        --versus flood --versus "flood --fault 'cut 0 -- 1'" --label 'a,"b"' --label '<i>&'"#;
    insta::assert_snapshot!(scratch.text(&format!("{words} --csv c.csv --plot p.svg"), 0));
    let csv = scratch.read("c.csv");
    assert_eq!(csv.lines().nth(3), Some("<i>&,4,4,4,2,5.0,5,8.0,3.0,3,"));
    assert!(csv.contains(r#""a,""b""",32,32,32,2,1024.0,"#), "{csv}");
    let svg = scratch.read("p.svg");
    assert!(svg.contains("&lt;i&gt;&amp;") && svg.contains("messages per node"), "{svg}");
    let row = &scratch.json(words, 0)["rows"][3];
    assert_eq!(row["messages"], json!({"mean": 33.0, "max": 33, "bound": 64.0}));
}

#[test]
fn a_plot_survives_costs_of_zero_and_a_single_size() {
    let scratch = Scratch::default();
    for sizes in ["1", "2", "1,2"] {
        scratch.run(&format!("scale flood --topology 'path:{{}}' --sizes {sizes} --plot p.svg"), 0);
        assert!(scratch.read("p.svg").trim_end().ends_with("</svg>"));
    }
}

#[test]
fn a_run_that_does_not_pass_is_named_and_leaves_the_earlier_plot() {
    let scratch = Scratch::default();
    scratch.write("p.svg", "earlier");
    let words = "scale flood --topology 'path:{}' --sizes 4,400 --seed 7 --plot p.svg";
    let failed = scratch.json(&format!("{words} --fault 'cut 1 -- 2'"), 1);
    let stopped = scratch.json(&format!("{words} --max-events 100"), 3);
    let place = |problem: &serde_json::Value| json!([problem["size"], problem["seed"]]);
    assert_eq!(place(&failed["problems"][0]), json!([4, 7]));
    assert_eq!(place(&stopped["problems"][0]), json!([400, 7]));
    assert_eq!(scratch.read("p.svg"), "earlier");
}

#[test]
fn the_command_names_what_it_refuses() {
    let scratch = Scratch::default();
    scratch.write("net4.csv", "a,b\nb,c\n");
    for (words, cause) in [
        ("--topology ring:9 --sizes 4,8", "put {} where it goes"),
        ("--topology 'ring:{}' --sizes 4,x", "whole numbers"),
        ("--topology 'ring:{}' --sizes 4,4", "each size once"),
        ("--topology 'hypercube:{}' --sizes 4,64", "limit"),
        ("--topology 'ring:{}' --sizes 4 --runs 0", "at least 1"),
        ("--topology 'ring:{}' --sizes 4 --plot p.png", "must end in .svg"),
        ("--topology 'ring:{}' --sizes 4 --csv no/c.csv", "no/c.csv"),
        ("--topology 'ring:{}' --sizes 4 --versus flod", "`flod` is neither"),
        ("--topology 'ring:{}' --sizes 4 --versus '--fault cut 0 -- 1'", "as in a shell"),
        ("--topology 'ring:{}' --sizes 4 --versus flood", "two series are labelled"),
        ("--topology 'ring:{}' --sizes 4 --label a --label b", "2 labels for 1 series"),
        ("--topology 'net{}.csv' --sizes 4 --csv net4.csv", "already in use"),
    ] {
        scratch.refuses(&format!("scale flood {words}"), cause);
    }
}
