//! `hustings run --console`, with its lines on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use hustings_tests::{Scratch, program};
use serde_json::Value;

/// The report of a run that reads these lines, and what it said on standard error.
fn console(words: &str, lines: impl Into<Vec<u8>>, code: i32) -> (Value, String) {
    let scratch = Scratch::default();
    let mut command = scratch.command(&format!("run {words} --console --json"));
    let done = command.write_stdin(lines).assert().code(code);
    let output = done.get_output();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    (serde_json::from_slice(&output.stdout).expect("standard output is only the report"), said)
}

const IDLE_FLOOD: &str = "flood --topology path:3 --start none";

#[test]
fn a_typed_fault_holds_and_the_run_goes_on_after_the_input_ends() {
    let (report, said) = console(IDLE_FLOOD, "cut 1 -- 2\nstart 0\n", 1);
    assert_eq!((&report["engine"], &report["result"]["reached"]), (&"live".into(), &2.into()));
    assert_eq!(report["faults"][0]["hit"], 1);
    assert!(said.contains("1 outputs") && said.contains("outside the model"), "{said}");
}

#[test]
fn heal_takes_a_number_a_fault_or_all() {
    let faults = "cut 0 -- 1\nhold all for 1h\ncrash 2\n";
    for heals in ["heal\n", "heal all\n", "heal 3\nheal hold all\nHEAL cut 0 -- 1\n"] {
        let (report, _) = console(IDLE_FLOOD, format!("{faults}{heals}start 0\n"), 0);
        assert_eq!(report["result"]["reached"], 3);
    }
    let (_, said) = console(IDLE_FLOOD, format!("{faults}heal 2\nstatus\n"), 1);
    assert!(said.contains("fault 1: cut 0 -- 1 (in force"), "{said}");
    assert!(said.contains("fault 2: hold all for 1h (over"), "{said}");
}

#[test]
fn a_mistyped_line_ends_a_script_with_its_number_and_the_cause() {
    let (scratch, long) = (Scratch::default(), "x".repeat(3 << 20));
    let mistakes: [(&[u8], _); 9] = [
        (b"sever it", "`sever it` is not understood"),
        (b"cut 0 -- 2", "cut 0 -- 2"),
        (b"lose all", "fault `lose all`"),
        (b"heal 7", "no such fault"),
        (b"start", "start NODE"),
        (b"start nobody", "nobody"),
        (b"0: {}", "takes no inputs"),
        (b"\xff\xfe", "not UTF-8"),
        (long.as_bytes(), "over 1 MiB"),
    ];
    for (line, cause) in mistakes {
        let mut command = scratch.command(&format!("run {IDLE_FLOOD} --console"));
        let script = [b"\n# fine\r\nstart \"0\"\r\n", line, b"\n"].concat();
        let done = command.write_stdin(script).assert().code(2);
        let said = String::from_utf8_lossy(&done.get_output().stderr);
        assert!(said.contains("line 4 of the script") && said.contains(cause), "{said}");
    }
}

#[test]
fn heal_knows_the_scenarios_faults_and_may_find_none_left() {
    let words = format!("{IDLE_FLOOD} --fault 'cut 0 -- 1'");
    let (report, said) = console(&words, "cut 1 -- 2\nheal 1\nheal\nheal all\nstart 0\n", 0);
    assert_eq!(report["result"]["reached"], 3);
    let healed: Vec<_> = said.lines().filter(|line| line.starts_with("healed")).collect();
    assert_eq!(healed, ["healed fault 1: cut 0 -- 1", "healed fault 2: cut 1 -- 2"]);
}

#[test]
fn quit_judges_the_run_where_it_stands() {
    let (report, _) = console("heartbeat --set every=1h", "quit\ncut all\n", 0);
    assert_eq!((&report["end"], &report["faults"]), (&"until".into(), &Value::Array(Vec::new())));
    assert_eq!(console("heartbeat --start none", "quit\n", 3).0["end"], "idle");
    assert_eq!(console(IDLE_FLOOD, "quit\n", 1).0["end"], "failed");
}

#[test]
fn help_names_every_order() {
    let (_, said) = console("flood", "help\n", 0);
    let verbs = hustings::Verb::ALL.map(hustings::Verb::as_str);
    for word in verbs.into_iter().chain(["heal", "start", "JSON", "status", "quit"]) {
        assert!(said.contains(word), "{word}");
    }
}

#[test]
fn the_console_needs_the_real_clock() {
    Scratch::default().refuses("run flood --console --engine direct", "real clock");
}

#[cfg(unix)]
#[test]
fn outputs_show_as_they_happen_and_ctrl_c_leaves_a_whole_trace() {
    let scratch = Scratch::default();
    let mut child = Command::new(program("hustings"))
        .args(format!("run {IDLE_FLOOD} --console --trace").split(' '))
        .arg(scratch.path("run.jsonl"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut keys = child.stdin.take().unwrap();
    let mut shown = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    writeln!(keys, "start 0").unwrap();
    assert!(shown.any(|line| line.contains("2 outputs")));

    let interrupt = format!("kill -s INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    assert_eq!(shown.filter(|line| line.contains("interrupted")).count(), 1);
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert!(hustings::Trace::open(scratch.path("run.jsonl")).unwrap().checks().is_some());
}
