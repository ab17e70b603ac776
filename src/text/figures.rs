//! Times and shares, with no more digits than a reader wants.

/// Such as `40 ms`, `3.2 s`, `5 min 07 s` or `1 h 20 min`.
pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    let minutes = (seconds / 60.0).round() as u64;
    match seconds {
        ..0.9995 => format!("{:.0} ms", seconds.abs() * 1e3),
        ..99.95 => format!("{seconds:.1} s"),
        ..3599.5 => format!("{} min {:02} s", whole / 60, whole % 60),
        _ => format!("{} h {:02} min", minutes / 60, minutes % 60),
    }
}

/// How much of `whole` is `part`, from 0 to 1. Nothing is no part of nothing.
pub fn share(part: f64, whole: f64) -> f64 {
    match part > 0.0 && whole > 0.0 {
        true => (part / whole).min(1.0),
        false => 0.0,
    }
}

pub fn percent(part: f64, whole: f64) -> String {
    format!("{:.0}%", 100.0 * share(part, whole))
}

#[test]
fn a_time_that_rounds_up_takes_the_next_unit() {
    let times = [0.0404, 0.9999, 99.96, 307.0, 3599.9, 4800.0].map(duration);
    assert_eq!(
        times.join(", "),
        "40 ms, 1.0 s, 1 min 40 s, 5 min 07 s, 1 h 00 min, 1 h 20 min"
    );
}
