//! An experiment's settings: `--set KEY=VALUE`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use hustings_protocol::Protocol;

use super::Experiment;
use crate::error::{Error, Result, refuse};
use crate::time::parse_duration;

/// One setting, as `hustings list` shows it.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Setting {
    /// Its name.
    pub key: String,
    /// Its default, if it has a fixed one.
    pub default: Option<String>,
    /// What it means.
    pub about: String,
}

/// The settings that a scenario gives. Asking for one is also what declares it.
#[derive(Debug, Default)]
pub struct Settings {
    given: BTreeMap<String, String>,
    declared: Vec<Setting>,
}

impl Settings {
    /// A number, or anything else that can be parsed.
    pub fn get<T: FromStr<Err: Display> + Display>(
        &mut self,
        key: &str,
        default: T,
        about: &str,
    ) -> Result<T> {
        let parse = |text: &str| {
            text.parse().map_err(|cause| format!("{cause} (the default is {default})"))
        };
        Ok(self.read(key, Some(default.to_string()), about, parse)?.unwrap_or(default))
    }

    /// A time, such as `10ms`.
    pub fn duration(&mut self, key: &str, default: Duration, about: &str) -> Result<Duration> {
        let shown = crate::show_duration(default).to_string();
        Ok(self.read(key, Some(shown), about, parse_duration)?.unwrap_or(default))
    }

    /// One of several words. The first is the default.
    pub fn choice<T: Copy, const N: usize>(
        &mut self,
        key: &str,
        choices: [(&str, T); N],
        about: &str,
    ) -> Result<T> {
        let words = choices.map(|(word, _)| word).join(" or ");
        let parse =
            |text: &str| match choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)) {
                Some(&(_, value)) => Ok(value),
                None => Err(format!("expected {words}")),
            };
        let (default_word, default) = choices[0];
        let about = format!("{words}: {about}");
        Ok(self.read(key, Some(default_word.to_owned()), &about, parse)?.unwrap_or(default))
    }

    /// A setting with no fixed default, read by `parse`.
    pub fn optional<T, E: Display>(
        &mut self,
        key: &str,
        about: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        self.read(key, None, about, parse)
    }

    fn read<T, E: Display>(
        &mut self,
        key: &str,
        default: Option<String>,
        about: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        self.declared.push(Setting { key: key.to_owned(), default, about: about.to_owned() });
        let Some(text) = self.given.get(key) else { return Ok(None) };
        parse(text)
            .map(Some)
            .map_err(|cause| Error::invalid(format_args!("setting `{key}={text}`: {cause}")))
    }
}

impl<P: Protocol> Experiment<P> {
    /// An experiment that depends on settings. `configure` is called again for each scenario that
    /// gives any. What is added to the experiment afterwards holds under every setting.
    ///
    /// ```
    /// # use hustings_basics::gossip::Gossip;
    /// # use hustings_emulator::{Experiment, Scenario};
    /// let gossip = Experiment::with_settings(|settings| {
    ///     let hops = settings.get("hops", 100, "the length of each walk")?;
    ///     Ok(Experiment::new("gossip", move |_| Gossip { hops }))
    /// });
    /// assert_eq!(gossip.run(&Scenario::on("ring:4")?.set("hops", 3))?.messages.sent, 12);
    /// # Ok::<(), hustings_emulator::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `configure` refuses its own defaults.
    pub fn with_settings(
        configure: impl Fn(&mut Settings) -> Result<Self> + Send + Sync + 'static,
    ) -> Self {
        let mut settings = Settings::default();
        let mut experiment = configure(&mut settings).expect("an experiment accepts its defaults");
        experiment.about.settings = settings.declared;
        Self { configure: Some(Arc::new(configure)), ..experiment }
    }

    /// Makes a change now, and again whenever settings have the experiment built anew.
    pub(super) fn amend(mut self, change: impl Fn(&mut Self) + Send + Sync + 'static) -> Self {
        change(&mut self);
        if let Some(configure) = self.configure.take() {
            self.configure = Some(Arc::new(move |settings| {
                let mut experiment = configure(settings)?;
                change(&mut experiment);
                Ok(experiment)
            }));
        }
        self
    }

    pub(crate) fn configured(&self, given: &BTreeMap<String, String>) -> Result<Self> {
        let keys: Vec<_> = self.about.settings.iter().map(|setting| &*setting.key).collect();
        if let Some(unknown) = given.keys().find(|key| !keys.contains(&key.as_str())) {
            let known = if keys.is_empty() { "none".to_owned() } else { keys.join(", ") };
            refuse!("{} has no setting `{unknown}`; it has {known}", self.about.name);
        }
        match &self.configure {
            Some(configure) if !given.is_empty() => {
                configure(&mut Settings { given: given.clone(), declared: Vec::new() })
            }
            _ => Ok(self.clone()),
        }
    }
}
