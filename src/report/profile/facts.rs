//! The sentences that the text and the page both show.

use super::labels::{Labels, kind_and_target};
use crate::config::Size;
use crate::profile::{Cause, Profile, Served, seconds};
use crate::remote::Traffic;
use crate::text::{counted, duration, joined, percent};

/// How many reasons for misses are listed.
const CAUSES: usize = 3;
/// Steps with less than this part of the critical path are not named.
const NAMED_SHARE: f64 = 0.03;

/// The part of the cores' time from which it is worth saying that steps got less than a core each.
const WAITING_SHARE: f64 = 0.15;

/// What the build was and took, and what is left out of that.
pub fn headline(profile: &Profile) -> Vec<String> {
    let Profile { build, total, .. } = profile;
    let mut first = format!(
        "{} in {}: {}, with {} of CPU time",
        counted(build.sources().count(), "source"),
        counted(total.steps, "step"),
        duration(profile.wall()),
        duration(total.cpu),
    );
    first.extend(
        (profile.cache.farm.seconds).map(|it| format!(" and {} on the farm", duration(it))),
    );
    let mut lines = vec![first];
    lines.extend(profile.command.map(|command| {
        let whole = format!("The whole command took {}", duration(command.wall));
        match command.cpu > total.cpu {
            true => format!(
                "{whole}, and these steps were {} of its CPU time.",
                percent(total.cpu, command.cpu)
            ),
            false => whole + ".",
        }
    }));
    if !build.pauses.is_empty() {
        lines.push(format!(
            "This leaves out {} without any step, {} in all.",
            counted(build.pauses.len(), "long pause"),
            duration(build.pauses.iter().map(|pause| pause.seconds).sum()),
        ));
    }
    lines
}

/// Each topic that the trace says something about, with its lines.
pub fn topics(profile: &Profile, labels: &Labels) -> Vec<(&'static str, Vec<String>)> {
    let mut topics = vec![
        ("Cores", cores(profile)),
        ("Critical path", critical_path(profile, labels)),
        ("Peak memory", memory(profile, labels)),
        ("Cache", cache(profile)),
        ("Why steps ran", causes(&profile.cache.causes)),
        ("Farm", farm(profile)),
        ("Failed", failures(profile, labels)),
    ];
    topics.retain(|(_, lines)| !lines.is_empty());
    topics
}

fn cores(profile: &Profile) -> Vec<String> {
    let used = profile.cores_in_use.average(&profile.span);
    let at_once = match profile.most_compiles_at_once {
        0 | 1 => "one compile at a time".into(),
        many => format!("up to {many} compiles at once"),
    };
    let Some((cores, idle)) = profile.build.cores.zip(profile.idle_share()) else {
        return vec![format!("{used:.1} in use on average; {at_once}")];
    };
    let cores_time = |share: f64| percent(share, 1.0);
    let mut lines = vec![format!(
        "{used:.1} of {cores} in use on average, {} idle; {at_once}",
        cores_time(idle)
    )];
    let waiting = 1.0 - idle - used / f64::from(cores);
    if waiting > WAITING_SHARE && waiting * profile.wall() > 1.0 {
        lines.push(format!(
            "for {} of the cores' time, steps waited for other programs, the disk or swap",
            cores_time(waiting)
        ));
    }
    lines
}

fn critical_path(profile: &Profile, labels: &Labels) -> Vec<String> {
    let whole = profile.critical_seconds();
    let steps = profile.critical_steps();
    let steps = Vec::from_iter(steps.filter(|step| seconds(&step.span) > NAMED_SHARE * whole));
    let mut files = Vec::from_iter(steps.iter().map(|step| labels.short(step.file)));
    files.dedup();
    let mut first = format!(
        "{}, {} of the build",
        duration(whole),
        percent(whole, profile.wall())
    );
    if steps.is_empty() {
        return vec![first];
    }
    first += &format!(", in {}", files.join(", then "));
    let named = (steps.iter()).map(|step| {
        format!(
            "{} {}",
            kind_and_target(step),
            duration(seconds(&step.span))
        )
    });
    vec![first, joined(named, " > ")]
}

fn memory(profile: &Profile, labels: &Labels) -> Vec<String> {
    let (Some(step), Some(together)) = (profile.largest_step(), profile.most_bytes_at_once) else {
        return Vec::new();
    };
    let largest = step.peak_bytes.unwrap_or_default();
    let mut lines = vec![format!("{} in {}", Size(largest), labels.step(step))];
    if together > largest {
        lines.push(format!(
            "at most {} in all the steps that ran at once",
            Size(together)
        ));
    }
    lines
}

fn cache(profile: &Profile) -> Vec<String> {
    let cache = &profile.cache;
    if !cache.is_on {
        return vec!["off".into()];
    }
    let hits = |served: &Served, noun| {
        let saved = (served.seconds).map(|it| format!(" saved {} of CPU time", duration(it)));
        counted(served.steps, noun) + &saved.unwrap_or_default() + &moved(served.traffic)
    };
    let mut lines = Vec::new();
    for (served, noun) in [(&cache.local, "local hit"), (&cache.shared, "shared hit")] {
        lines.extend((served.steps > 0).then(|| hits(served, noun)));
    }
    if lines.is_empty() {
        lines.push("no hits".into());
    }
    if cache.other_traffic != Traffic::default() {
        lines.push(format!(
            "for the steps that ran here: {}",
            cache.other_traffic
        ));
    }
    lines
}

fn moved(traffic: Traffic) -> String {
    match traffic == Traffic::default() {
        true => String::new(),
        false => format!("; {traffic}"),
    }
}

fn causes(causes: &[Cause]) -> Vec<String> {
    let line = |cause: &Cause| {
        let why = match (&cause.culprit, cause.meaning) {
            (Some(culprit), _) => format!("{}: {culprit}", cause.reason),
            (None, Some(meaning)) => {
                format!(
                    "{}: {}",
                    cause.reason,
                    meaning.split(';').next().unwrap_or(meaning)
                )
            }
            (None, None) => cause.reason.clone(),
        };
        let noun = if cause.is_miss {
            "missed step"
        } else {
            "uncached step"
        };
        format!(
            "{} in {}, {why}",
            duration(cause.seconds),
            counted(cause.steps, noun)
        )
    };
    let mut lines = Vec::from_iter(causes.iter().take(CAUSES).map(line));
    if causes.len() > CAUSES {
        lines.push(format!(
            "and {}",
            counted(causes.len() - CAUSES, "more reason")
        ));
    }
    lines
}

fn farm(profile: &Profile) -> Vec<String> {
    let (farm, queued) = (&profile.cache.farm, duration(profile.cache.queued));
    let worked = (farm.seconds).map(|it| format!(": {} on workers, {queued} queued", duration(it)));
    let line = counted(farm.steps, "remote step") + &worked.unwrap_or_default();
    Vec::from_iter((farm.steps > 0).then(|| line + &moved(farm.traffic)))
}

fn failures(profile: &Profile, labels: &Labels) -> Vec<String> {
    let mut failed = profile.build.steps.iter().filter(|step| step.has_failed);
    let first = failed.next().map(|step| labels.step(step));
    Vec::from_iter(first.map(|first| match failed.count() {
        0 => first,
        more => format!("{first}, and {}", counted(more, "more step")),
    }))
}
