//! How one function is judged, and how that travels from a worker to its campaign.

use serde_json::{Value as Json, json};

use crate::check::{self, Verdict};
use crate::combine::Options;
use crate::fuzz::{self, Audit, Fault, Kind};
use crate::ir::Function;
use crate::target::Target;

/// What became of one function.
pub enum Judgement {
    /// The other optimiser gave an ordinary error, left the function out or changed its signature. This says which.
    Refused(String),
    Passed {
        changed: bool,
        decided: bool,
    },
    Faulty(Fault),
}

/// One of the ways in which lanefold folds. Most use every pass.
#[derive(Clone, Copy)]
pub struct Setting(pub u64);

impl Setting {
    /// The settings that differ.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..3 * Target::ALL.len() as u64).map(Self)
    }

    pub fn target(self) -> Target {
        Target::ALL[self.0 as usize % Target::ALL.len()]
    }

    pub fn passes(self) -> &'static str {
        if self.round() == 1 { "identity" } else { "all" }
    }

    fn round(self) -> usize {
        self.0 as usize / Target::ALL.len() % 12
    }

    /// Judges lanefold's own fold and lowering.
    pub fn judge(self, function: &Function) -> Judgement {
        let (target, passes) = (self.target(), self.passes().parse().expect("they are passes"));
        // One round does without proofs, so that a false one hides no wrong fold.
        let checking = check::Options { prove: self.round() != 2, inputs: 64, ..check::Options::default() };
        fuzz::audit(function, &Options { passes, ..Options::new(target) }, &checking).into()
    }
}

impl From<Result<Audit, Fault>> for Judgement {
    fn from(audit: Result<Audit, Fault>) -> Self {
        audit.map_or_else(Self::Faulty, |Audit { folded, verdict }| Self::Passed {
            changed: folded.is_some(),
            decided: !matches!(verdict, Verdict::Unknown(_)),
        })
    }
}

impl Judgement {
    pub fn encode(self) -> Json {
        match self {
            Self::Refused(reason) => reason.into(),
            Self::Passed { changed, decided } => json!({ "changed": changed, "decided": decided }),
            Self::Faulty(Fault { kind, cause, detail, pair }) => {
                json!({ "kind": kind.name(), "cause": cause, "detail": detail, "pair": pair })
            }
        }
    }

    pub fn decode(json: &Json) -> Self {
        let text = |key: &str| json[key].as_str().map(str::to_owned);
        match Kind::ALL.into_iter().find(|kind| json["kind"] == kind.name()) {
            Some(kind) => {
                let [cause, detail] = ["cause", "detail"].map(|key| text(key).unwrap_or_default());
                Self::Faulty(Fault { kind, cause, detail, pair: text("pair") })
            }
            None if let Some(reason) = json.as_str() => Self::Refused(reason.into()),
            None => Self::Passed { changed: json["changed"] == true, decided: json["decided"] == true },
        }
    }
}
