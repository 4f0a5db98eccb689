//! The jobs that tell whether the master's cache is ahead of a minion.
//!
//! The cache holds what the master last computed. `pillar.items` has it compute, and leaves the pillar that the
//! running minion holds as it was.

use std::time::SystemTime;

use chrono::NaiveDateTime;

use crate::engine::source::Name;
use crate::engine::yaml::{Value, python};

pub struct Job {
    pub started: SystemTime,
    pub function: Name,
    /// As a compound target.
    pub target: String,
    /// It makes the minion fetch its pillar and keep it. The others only renew the cache.
    pub refreshes: bool,
}

impl Job {
    /// The patterns of the functions that matter.
    pub const FUNCTIONS: &str = "pillar.*,state.*,event.send,saltutil.refresh_pillar,saltutil.pillar_refresh,saltutil.refresh_grains,saltutil.sync_all,saltutil.sync_grains,saltutil.sync_pillar";

    /// From the document of `jobs.list_jobs`.
    pub fn read_all(listed: &Value) -> Vec<Self> {
        listed
            .entries()
            .filter_map(|(id, job)| Self::read(&id.name, job))
            .collect()
    }

    fn read(id: &str, job: &Value) -> Option<Self> {
        let started = NaiveDateTime::parse_from_str(id.get(..20)?, "%Y%m%d%H%M%S%6f").ok()?;
        let (function, target) = (job.get("Function")?.as_text()?, job.get("Target")?);
        let parts = target
            .as_list()
            .unwrap_or(std::slice::from_ref(target))
            .iter();
        let target = Vec::from_iter(parts.map(|part| python::str(&part.data))).join(",");
        let prefix = match job.get("Target-type").and_then(Value::as_text) {
            None | Some("glob" | "compound") => "",
            Some("list") => "L@",
            Some("pcre") => "E@",
            Some("pillar") => "I@",
            Some("pillar_pcre") => "J@",
            Some("nodegroup") => "N@",
            Some(_) => "G@",
        };
        Some(Self {
            started: started.and_utc().into(),
            function: Name::new(function),
            target: format!("{prefix}{target}"),
            refreshes: function.starts_with("saltutil."),
        })
    }
}
