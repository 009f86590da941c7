//! A client of logs, which keeps its own positions and commits what it has polled.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::client::{Client, Failure};

type Offsets = BTreeMap<String, i64>;

impl Client<'_> {
    pub(crate) async fn perform_on_logs(
        &mut self,
        f: &str,
        value: &Value,
    ) -> Result<Value, Failure> {
        match f {
            "send" => {
                let (key, message) = (&value[0][1], &value[0][2]);
                let offset: i64 =
                    self.get(f, json!({ "key": key, "msg": message }), "offset").await?;
                Ok(json!([[f, key, [offset, message]]]))
            }
            "poll" => self.poll().await,
            _ => self.assign(value).await.map(|()| value.clone()),
        }
    }

    async fn poll(&mut self) -> Result<Value, Failure> {
        let polled: BTreeMap<String, Option<Vec<(i64, Value)>>> =
            self.get("poll", json!({ "offsets": self.positions }), "msgs").await?;
        let polled: BTreeMap<_, _> =
            polled.into_iter().map(|(key, messages)| (key, messages.unwrap_or_default())).collect();
        let highest = polled.iter().filter_map(|(key, messages)| {
            Some((key.clone(), messages.iter().map(|(offset, _)| *offset).max()?))
        });
        let highest = Offsets::from_iter(highest);
        if !highest.is_empty() {
            self.call("commit_offsets", json!({ "offsets": highest }), None).await?;
        }
        // Only now, because the history does not have the messages of a poll that failed.
        for (key, offset) in highest {
            let position = self.positions.entry(key).or_default();
            *position = offset.saturating_add(1).max(*position);
        }
        Ok(json!([["poll", polled]]))
    }

    async fn assign(&mut self, keys: &Value) -> Result<(), Failure> {
        let committed: Offsets =
            self.get("list_committed_offsets", json!({ "keys": keys }), "offsets").await?;
        let position = |key: &str| {
            (key.to_owned(), self.positions.get(key).or(committed.get(key)).copied().unwrap_or(0))
        };
        let keys = keys.as_array().into_iter().flatten().filter_map(Value::as_str);
        self.positions = keys.map(position).collect();
        Ok(())
    }
}
