//! `hustings scale`

use std::path::{Path, PathBuf};

use clap::{Args, Parser};
use hustings_emulator::{Engine, Error, Result, Scenario, replace_text};

use super::sweep::show_progress;
use super::{Cli, ScenarioFlags, Status, Terminal, files};
use crate::lab::{Scale, Series};

/// Measure messages and depth over a family of sizes, beside the protocol's bounds
#[derive(Debug, Args)]
#[command(after_help = r#"Examples:
  hustings scale gst-election --topology 'ring:{}' --sizes 64,256,1024 \
      --plot election.svg
  hustings scale act --topology 'path:{}' --sizes 64,256 --versus count-to-root
  hustings scale hypercube-election --topology 'hypercube:{}' --sizes 4,6,8 \
      --versus '--set variant=rings' --versus "--fault 'cut random 1'""#)]
pub(super) struct Flags {
    /// What takes the place of each {} in --topology, --start, --fault and --set
    #[arg(long, value_name = "N,N,..", value_delimiter = ',', required = true, value_parser = size)]
    sizes: Vec<u64>,
    /// How many seeds to run at each size
    #[arg(long, value_name = "N", default_value_t = 10, allow_negative_numbers = true)]
    runs: u64,
    /// Another series: a protocol, scenario flags or both, in one argument. They override the
    /// first series. Repeatable
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    versus: Vec<String>,
    /// A name for the first series, then for the second, and so on. Repeatable
    #[arg(long, value_name = "TEXT")]
    label: Vec<String>,
    /// Also fail if the runs leave something untested, such as a check that was never judged
    #[arg(long)]
    strict: bool,
    /// Write a plot
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Write the table as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// How many threads to use, each with a network in memory [default: one for each core]
    #[arg(long, value_name = "J", allow_negative_numbers = true)]
    jobs: Option<usize>,
    /// direct, actors or live
    #[arg(long, default_value_t = Engine::Direct)]
    engine: Engine,
    #[command(flatten)]
    scenario: ScenarioFlags,
}

/// The words of one `--versus`.
#[derive(Debug, Parser)]
#[command(name = "--versus", no_binary_name = true, disable_help_flag = true)]
struct Versus {
    #[command(flatten)]
    scenario: ScenarioFlags,
}

fn size(text: &str) -> Result<u64, &'static str> {
    text.trim().parse().or(Err("write whole numbers with commas between, as in 64,256,1024"))
}

pub(super) fn scale(cli: &Cli, flags: &Flags, terminal: &Terminal) -> Result<Status> {
    flags.check()?;
    let mut scale = Scale::new(flags.sizes.clone(), flags.runs)
        .engine(flags.engine)
        .interrupt(terminal.interrupted.clone())
        .progress(show_progress(terminal));
    scale = if flags.strict { scale.strict() } else { scale };
    if let Some(jobs) = flags.jobs {
        scale = scale.jobs(jobs);
    }
    for (at, words) in [None].into_iter().chain(flags.versus.iter().map(Some)).enumerate() {
        let series = series(cli, flags, words.map(String::as_str))?;
        scale = scale.series(match flags.label.get(at) {
            Some(label) => series.label(label),
            None => series,
        });
    }
    let mut report = scale.report()?;
    // This clears the progress bar.
    drop(scale);

    report
        .problems
        .iter_mut()
        .for_each(|problem| problem.run.replay = terminal.replay(&problem.run));
    terminal.show(&report)?;
    // Half a measurement does not take the place of an earlier whole one.
    if report.rows.len() == flags.sizes.len() * (1 + flags.versus.len()) {
        flags.csv.iter().try_for_each(|path| replace_text(path, &report.csv()))?;
        flags.plot.iter().try_for_each(|path| replace_text(path, &report.svg()))?;
    }
    Ok(Status::of(report.is_pass(), report.is_failure()))
}

impl Flags {
    /// Finds now what would otherwise be found after the measuring.
    fn check(&self) -> Result<()> {
        let series = 1 + self.versus.len();
        if self.label.len() > series {
            let labels = self.label.len();
            return Err(Error::invalid(format_args!(
                "there are {labels} labels for {series} series"
            )));
        }
        let is_svg =
            |path: &Path| path.extension().is_none_or(|end| end.eq_ignore_ascii_case("svg"));
        if let Some(path) = self.plot.as_deref().filter(|path| !is_svg(path)) {
            let path = path.display();
            return Err(Error::invalid(format_args!("a plot is SVG, so {path} must end in .svg")));
        }
        self.plot.iter().chain(&self.csv).try_for_each(|path| files::check_place(path))
    }
}

fn series<'a>(cli: &'a Cli, flags: &'a Flags, words: Option<&str>) -> Result<Series<'a>> {
    let versus = words.map(parse_versus).transpose()?;
    let is_named =
        versus.as_ref().is_some_and(|flags| flags.protocol().is_some() || flags.file().is_some());
    let scenario = move |size| {
        let outputs = [flags.plot.as_deref(), flags.csv.as_deref()];
        let first = flags.scenario.sized(size).scenario()?;
        files::keep_apart(&outputs, &flags.scenario, &first)?;
        let Some(versus) = &versus else { return Ok(first) };
        let scenario = versus.sized(size).over(with_settings_of(cli, versus, first)?)?;
        files::keep_apart(&outputs, versus, &scenario).map(|()| scenario)
    };
    let offered = cli.find(scenario(flags.sizes[0])?.protocol.as_deref())?;
    let name = &offered.about().name;
    let label = match words {
        Some(words) if is_named => words.to_owned(),
        Some(words) => format!("{name} {words}"),
        None => name.clone(),
    };
    Ok(offered.series(Box::new(scenario))?.label(label.trim()))
}

/// Another protocol inherits only the settings that it has too.
fn with_settings_of(cli: &Cli, versus: &ScenarioFlags, mut first: Scenario) -> Result<Scenario> {
    if let Some(name) = versus.protocol() {
        let known = &cli.find(Some(name))?.about().settings;
        first.settings.retain(|key, _| known.iter().any(|setting| setting.key == *key));
    }
    Ok(first)
}

fn parse_versus(words: &str) -> Result<ScenarioFlags> {
    let refused = |cause: &str| Error::invalid(format_args!("--versus `{words}`: {cause}"));
    let split = shlex::split(words).ok_or_else(|| refused("a quote is never closed"))?;
    Versus::try_parse_from(split).map(|versus| versus.scenario).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().next().unwrap_or("").trim_start_matches("error: ");
        refused(&format!("{cause}; write as in a shell, such as \"--fault 'cut random 1'\""))
    })
}
