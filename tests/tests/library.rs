//! The library, as a user's tests drive it.

use std::sync::Arc;
use std::time::Duration;

use hustings::{
    Allowance, Cluster, Context, Error, Event, Experiment, Fault, Links, Model, Never, Protocol,
    Result, Scenario, TryStreamExt, Verb,
};

/// Passes each number that it is given on to its neighbours, who output it. It cannot bear 13.
#[derive(Default)]
struct Relay {
    heard: Vec<u32>,
    _alive: Arc<()>,
}

impl Protocol for Relay {
    type Message = u32;
    type Input = u32;
    type Output = u32;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Start => {}
            Event::Input(n) => cx.broadcast(n),
            Event::Message(_, n) => {
                cx.output(n);
                assert_ne!(n, 13, "unlucky");
                self.heard.push(n);
            }
        }
    }
}

const MS: Duration = Duration::from_millis(1);

fn pair() -> Result<Scenario> {
    Scenario::on("links:a-b")?.latency("5ms").map(|scenario| scenario.seed(7))
}

fn relay() -> Experiment<Relay> {
    Experiment::new("relay", |_| Relay::default())
}

#[test]
fn a_cluster_can_be_driven_step_by_step() -> Result<()> {
    let mut cluster = Cluster::new(&pair()?, |_| Relay::default())?.blocking();
    let hold = cluster.inject(Fault::hold(Links::one_way("a", "b")))?;
    cluster.input("a", 1)?;
    cluster.run_for(4 * MS)?;
    assert_eq!((*cluster.in_flight()[0].message, cluster.held().len()), (1, 0));

    cluster.run_for(6 * MS)?;
    assert_eq!(
        (cluster.in_flight().len(), &*cluster.held()[0].to, cluster.hits(hold)),
        (0, "b", 1)
    );

    cluster.heal(hold);
    cluster.run_until(|cluster| cluster.node("b").heard == [1])?;
    assert_eq!((cluster.now(), cluster.outputs_of("b")), (10 * MS, vec![1]));
    Ok(())
}

#[tokio::test]
async fn outputs_are_a_stream_inside_the_users_runtime() -> Result<()> {
    let mut cluster = relay().cluster(&pair()?.input("a: 1")?.input("b at 1s: 2")?)?;
    let first = cluster.output_stream().try_next().await?.unwrap();
    assert_eq!((&*first.node, first.value, cluster.now()), ("b", 1, 5 * MS));
    let rest: Vec<_> = cluster.output_stream().map_ok(|output| output.value).try_collect().await?;
    assert_eq!(rest, [2]);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn blocking_calls_work_inside_a_runtime_too() -> Result<()> {
    assert_eq!(relay().run(&pair()?.input("a: 1")?)?.messages.delivered, 1);
    Ok(())
}

#[tokio::test]
async fn a_run_that_is_given_up_loses_nothing() -> Result<()> {
    let mut cluster = relay().cluster(&pair()?)?;
    (100..1100).try_for_each(|n| cluster.input("a", n))?;
    tokio::select! {
        biased;
        _ = cluster.run_until_quiet() => panic!("it never let the runtime do anything else"),
        () = async {} => {}
    }
    cluster.run_until_quiet().await?;
    assert_eq!(cluster.node("b").heard, (100..1100).collect::<Vec<_>>());
    Ok(())
}

#[tokio::test]
async fn dropping_a_cluster_leaves_no_task_and_no_node() -> Result<()> {
    let alive = Arc::new(());
    let shared = alive.clone();
    let mut cluster =
        Cluster::new(&pair()?, move |_| Relay { heard: Vec::new(), _alive: shared.clone() })?;
    cluster.input("a", 1)?;
    cluster.run_for(MS).await?;
    drop(cluster);
    assert_eq!(Arc::strong_count(&alive), 1);
    assert_eq!(tokio::runtime::Handle::current().metrics().num_alive_tasks(), 0);
    Ok(())
}

#[test]
fn a_failed_check_tells_the_seed_the_last_events_and_the_replay() -> Result<()> {
    let rising = relay().always("numbers rise", 0, |highest, seen| {
        let before = std::mem::replace(highest, *seen.output);
        if before <= *seen.output {
            Ok(())
        } else {
            Err(format!("{} heard {} after {before}", seen.name(), seen.output))
        }
    });
    let scenario = pair()?
        .input("a: 1")?
        .input("a at 2ms: 2")?
        .fault("delay 9ms all for 1ms")?
        .fault("reorder all")?;
    insta::assert_snapshot!(rising.run(&scenario).unwrap_err());
    Ok(())
}

#[test]
fn a_panic_is_named_with_node_time_and_seed() -> Result<()> {
    for engine in [hustings::Engine::Actors, hustings::Engine::Direct] {
        let mut cluster =
            relay().cluster(&pair()?.input("a: 13")?)?.with_engine(engine)?.blocking();
        let error = cluster.run_until_quiet().unwrap_err().to_string();
        assert!(
            error.contains("node b panicked at 5ms with seed 7") && error.contains("unlucky"),
            "{error}"
        );
        assert!(cluster.outputs().is_empty(), "the effects of a handler that panicked took place");
        assert!(cluster.run().is_err(), "a failed run went on to pass");
    }
    Ok(())
}

#[test]
fn a_panic_in_a_constructor_or_a_check_is_no_pass() -> Result<()> {
    let unbuilt = Cluster::<Relay>::new(&pair()?, |_| panic!("no parts")).unwrap_err();
    assert!(
        unbuilt.to_string().contains("node a panicked at 0ms with seed 7: no parts"),
        "{unbuilt}"
    );
    let unjudged = relay().finally("odd", |_| panic!("no verdict")).run(&pair()?).unwrap_err();
    assert!(unjudged.to_string().contains("no verdict"), "{unjudged}");
    Ok(())
}

#[test]
fn waiting_for_what_never_comes_is_an_error() -> Result<()> {
    let mut cluster = relay().cluster(&pair()?.input("a: 1")?.fault("cut a -- b")?)?.blocking();
    let error = cluster.run_until(|cluster| !cluster.outputs().is_empty()).unwrap_err().to_string();
    assert!(
        error.contains("went quiet at 0ms before the condition held")
            && error.contains("dropped: cut"),
        "{error}"
    );
    Ok(())
}

#[test]
fn the_model_excuses_some_faults_and_names_the_rest() -> Result<()> {
    let experiment = relay()
        .model(|_| {
            Model::new()
                .survives(
                    Allowance::new([Verb::Cut]).at_most(1).excusing(["heard"], "a link is dead"),
                )
                .assumes([Verb::Cut], "one link dies at most")
        })
        .finally("heard", |outcome| {
            outcome.nodes().any(|(_, n)| n.heard == [1]).then_some(()).ok_or("nobody did".into())
        });
    let scenario = Scenario::on("ring:3")?.input("0: 1")?;

    let excused = experiment.run(&scenario.clone().fault("cut 0 -- 1")?.fault("cut 1 -> 0")?)?;
    assert_eq!((excused.checks[0].holds, excused.outside_model.len()), (None, 0));

    let Err(Error::Failed(lost)) = experiment.run(&scenario.clone().fault("lose 100% all")?) else {
        panic!("it passed")
    };
    assert_eq!(
        lost.outside_model,
        ["`lose 100% all` is not among the faults that it claims to survive"]
    );

    let Err(Error::Failed(cut_off)) =
        experiment.run(&scenario.fault("cut 0 -- 1")?.fault("cut 0 -- 2")?)
    else {
        panic!("a fault outside the model must leave every check to be judged")
    };
    assert_eq!(cut_off.outside_model, ["`cut 0 -- 2` breaks an assumption: one link dies at most"]);
    Ok(())
}

#[test]
fn the_model_is_asked_about_a_fault_as_it_was_injected_and_healed() -> Result<()> {
    let experiment = relay().finally("calm", |_| Ok(())).model(|_| {
        Model::new()
            .survives(Allowance::new([Verb::Cut]).constant())
            .survives(Allowance::new([Verb::Hold]).temporary())
            .survives(Allowance::new([Verb::Cut, Verb::Hold]).for_good().excusing(["calm"], "dead"))
    });
    // The fault, whether a message is sent before it, whether it is healed, and what comes of that.
    for (fault, is_late, is_healed, holds, outside) in [
        ("cut all", false, false, Some(true), 0),
        ("cut all", true, false, None, 0),
        ("cut all", false, true, Some(true), 1),
        ("hold all", true, false, None, 0),
        ("hold all", true, true, Some(true), 0),
        ("cut all at 1h", true, true, Some(true), 0),
    ] {
        let mut cluster = experiment.cluster(&pair()?)?.blocking();
        if is_late {
            cluster.input("a", 1)?;
            cluster.run_until_quiet()?;
        }
        let id = cluster.inject(fault)?;
        if is_healed {
            cluster.heal(id);
        }
        let report = cluster.run()?;
        assert_eq!(
            (report.checks[0].holds, report.outside_model.len()),
            (holds, outside),
            "{report}"
        );
    }
    Ok(())
}

#[test]
fn a_result_that_takes_a_pass_for_granted_does_not_hide_the_failure() -> Result<()> {
    let experiment = relay()
        .finally("heard", |_| Err("nobody did".into()))
        .result(|outcome| outcome.nodes().map(|(_, node)| node.heard[0]).collect())
        .headline(|_| unreachable!());
    let Err(Error::Failed(report)) = experiment.run(&pair()?) else { panic!("it passed") };
    assert_eq!(report.checks[0].why.as_deref(), Some("nobody did"));
    assert_eq!((report.result.to_string(), report.headline), ("{}".to_owned(), None));
    Ok(())
}

#[test]
fn a_mistake_in_a_test_is_an_error_that_names_it() -> Result<()> {
    let mut cluster = relay().cluster(&pair()?)?.blocking();
    cluster.run_for(10 * MS)?;
    assert!(cluster.input("c", 1).unwrap_err().to_string().contains('c'));
    assert!(cluster.inject("cut all at 3ms").unwrap_err().to_string().contains("3ms has passed"));
    assert!(
        cluster.inject(Fault::lose(130.0, Links::All)).unwrap_err().to_string().contains("130%")
    );
    assert!(
        relay()
            .run(&pair()?.input("a: \"one\"")?)
            .unwrap_err()
            .to_string()
            .contains("expected u32")
    );
    assert!(relay().run(&pair()?.chaos()).unwrap_err().to_string().contains("fault model"));
    Ok(())
}

#[test]
fn what_is_added_to_an_experiment_holds_under_any_setting() -> Result<()> {
    let stricter =
        hustings::catalog::gossip().topology("ring:3").finally("never", |_| Err("no".into()));
    let Err(Error::Failed(report)) = stricter.run(&Scenario::default().set("hops", 2)) else {
        panic!("the added check was lost")
    };
    assert_eq!((report.nodes, report.messages.sent), (3, 6));
    Ok(())
}

#[test]
fn a_trace_file_that_is_named_as_a_page_is_refused() -> Result<()> {
    let scratch = hustings_tests::Scratch::default();
    let page = scratch.path("run.html");
    let cluster = Cluster::new(&Scenario::on("path:2")?, |_| Relay::default())?;
    let error = cluster.with_trace_file(&page).unwrap_err().to_string();
    assert!(error.contains("hustings trace run.jsonl -o run.html"), "{error}");
    assert!(!page.exists());
    Ok(())
}
