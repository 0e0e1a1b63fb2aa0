//! Text that YAML 1.1 takes for a time. kubectl reads it as text, but quotes it for the sake of other readers.

/// Like `1:20`, which other readers of YAML 1.1 take for 80.
pub(super) fn is_sexagesimal(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    text.starts_with(|first: char| first.is_ascii_digit())
        && digits(fraction)
        && whole.split_once(':').is_some_and(|(first, rest)| digits(first) && rest.split(':').all(below(60)))
}

/// A date, alone, or with a time after a space, or with a time and a zone after a `T`.
pub(super) fn is_timestamp(text: &str) -> bool {
    let (date, rest) = text.split_at(text.find(['T', 't', ' ']).unwrap_or(text.len()));
    is_date(date)
        && match rest.split_at_checked(1) {
            None => true,
            Some((" ", time)) => is_time(time.trim_start_matches(' ')),
            Some((_, zoned)) => match zoned.split_once(['+', '-']) {
                Some((time, zone)) => is_time(time) && zone.len() == 5 && is_zone(zone),
                None => zoned.strip_suffix('Z').is_some_and(is_time),
            },
        }
}

fn is_date(text: &str) -> bool {
    let date = || {
        let (year, rest) = text.split_once('-').filter(|(year, _)| year.len() == 4 && is_number(year))?;
        let (month, day) = rest.split_once('-').filter(|(month, day)| below(13)(month) && below(32)(day))?;
        jiff::civil::Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
    };
    date().is_some()
}

fn is_time(text: &str) -> bool {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let parts: Vec<_> = whole.split(':').collect();
    is_number(fraction)
        && matches!(parts[..], [hour, minute, second] if below(24)(hour) && below(60)(minute) && below(60)(second))
}

fn is_zone(text: &str) -> bool {
    text.split_once(':').is_some_and(|(hours, minutes)| below(25)(hours) && below(61)(minutes))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A test for one or two digits that stay under `limit`.
fn below(limit: u8) -> impl Fn(&str) -> bool {
    move |text| text.len() <= 2 && is_number(text) && text.parse().is_ok_and(|number: u8| number < limit)
}
