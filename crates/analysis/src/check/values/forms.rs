//! The form that a value of its kind has: an address, a number, a URL, balanced quotes.
//!
//! A key's name is only a guess at the kind. So a finding is an error only if the value shows its kind by itself.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::ipv4_mask_to_prefix;

use super::WrittenKey;
use engine::source::typos::is_one_typo_from;
use engine::source::{Code, Diagnostic, Name, Severity};
use engine::yaml::{Value, python};
use model::key_stats::{Reference, ValueKind, usual_subnet};
use model::vocabulary::{HOSTS, MASKS, NETWORKS, PORTS, QUANTITIES, URLS, ends_in, has_word};

/// `{_param:a}` or `$(_param:a)`, which reclass passes on as text.
pub(crate) fn stray_reference(case: &WrittenKey) -> Option<Diagnostic> {
    let settings = case.model.config.reclass()?;
    // Without quotes, YAML reads the braces as a mapping.
    let as_key = case
        .written
        .own_key()
        .filter(|_| case.written.value.is_null());
    let text = as_key.map(Name::as_str).or(case.text())?;
    let mut places = text
        .contains("_param")
        .then(|| text.match_indices("_param"))?;
    let start = places
        .any(|(at, _)| !text[..at].ends_with(&settings.reference.open))
        .then(|| format!("_param{}", settings.delimiter))?;
    let references = text
        .contains(&start)
        .then(|| settings.references_in(text))?;
    let (at, _) = text.match_indices(&start).find(|(at, _)| {
        let before = &text[..*at];
        let is_inside = references.iter().any(|it| it.place.contains(at));
        let is_escaped = before.ends_with(&settings.reference.open);
        let is_alone = before.is_empty() && !text.contains([' ', '\n']);
        !is_inside
            && !is_escaped
            && (before.ends_with(['{', '(', '$', '[']) || before.ends_with("{ ") || is_alone)
    })?;
    let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let name = text[at + start.len()..].split(|c| !is_in_name(c)).next()?;
    // A target or a call of `pillar.get` names a key in just this way.
    if name.is_empty() || at == 0 && as_key.is_none() && text.len() > start.len() + name.len() {
        return None;
    }
    let meant = format!(
        "{}{start}{name}{}",
        settings.reference.open, settings.reference.close
    );
    let finding = case.about_key(
        Code::StrayReference,
        &format!("names _param:{name} outside a reference, and gets that as text"),
    );
    let finding = finding.hint(format!("did you mean {meant}?"));
    let severity = if text[..at].ends_with(['{', '$']) || as_key.is_some() {
        Severity::Error
    } else {
        Severity::Warning
    };
    Some(
        finding
            .with_severity(severity)
            .fix(&format!("{{{start}{name}}}"), &meant),
    )
}

/// Why `text` is no IPv4 address, if it is meant for one. With `is_whole` it must have all four parts.
pub(super) fn fault_of_address(text: &str, is_whole: bool) -> Option<String> {
    let (text, prefix) = text.split_once('/').unwrap_or((text, ""));
    if text.parse::<Ipv6Addr>().is_ok() {
        return prefix
            .parse::<u64>()
            .ok()
            .filter(|it| *it > 128)
            .map(|_| "a prefix has at most 128 bits".into());
    }
    let is_hexadecimal = text.chars().all(|c| c.is_ascii_hexdigit() || c == ':');
    if is_whole
        && is_hexadecimal
        && (text.contains("::") && text.len() > 4 && !text.starts_with(":::"))
    {
        return Some("it is no IPv6 address".into());
    }
    let (host, port) = text.split_once(':').unwrap_or((text, ""));
    let parts = Vec::from_iter(host.split(['.', ',']));
    let is_number = |part: &&str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let numbers = parts.iter().filter(|part| is_number(part)).count();
    let is_slip = |part: &&str| {
        part.len() <= 4 && part.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ')
    };
    if numbers < 3
        || numbers + 1 < parts.len()
        || !is_number(&parts[0])
        || !parts.iter().all(|it| is_number(it) || is_slip(it))
    {
        return None;
    }
    let is_too = |text: &str, most: u64| {
        text.bytes().all(|it| it.is_ascii_digit())
            && !text.is_empty()
            && text.parse::<u64>().map_or(true, |it| it > most)
    };
    Some(match parts.iter().find(|part| is_too(part, 255)) {
        Some(part) if parts.len() == 4 => format!("{part} is over 255"),
        _ if host.parse::<Ipv4Addr>().is_err()
            && (is_whole || parts.len() == 4 && numbers == 4) =>
        {
            "an address has four numbers up to 255, with dots and no leading zeros".into()
        }
        _ if is_too(prefix, 32) => "a prefix has at most 32 bits".into(),
        _ if is_too(port, 65535) => "a port is at most 65535".into(),
        _ => return None,
    })
}

pub(crate) fn address(case: &WrittenKey) -> Option<Diagnostic> {
    let text = case
        .text()
        .filter(|_| matches!(case.value_kind, ValueKind::Text | ValueKind::Address))?;
    if !text.starts_with(|c: char| c.is_ascii_hexdigit()) || !text.contains(['.', ',', ':']) {
        return None;
    }
    let error = |rest: String, key: Option<Name>| {
        let finding = case
            .about_value(Code::BadAddress, &rest)
            .with_severity(Severity::Error);
        Some(finding.maybe_hint(key.and_then(|key| case.by_way_of(key))))
    };
    if let Ok(IpAddr::V4(mask)) = text.parse() {
        let key = case.key_ending_in(MASKS)?;
        // Some programs take the inverse.
        let is_mask = ipv4_mask_to_prefix(mask).is_ok()
            || ipv4_mask_to_prefix(!mask).is_ok() && !key.ends_with("netmask");
        return if is_mask {
            None
        } else {
            error("which is no netmask: its ones have a gap".into(), Some(key))
        };
    }

    let of_host = case
        .key_ending_in(HOSTS)
        .or(case.key_ending_in(&["netmask"]));
    let usual = case.key_stats.at(case.written.pattern());
    let was_address = case
        .old_value()
        .is_some_and(|old| ValueKind::of(old, None) == ValueKind::Address);
    let is_usual =
        was_address || usual.of(ValueKind::Address) >= 2 && usual.commonest() == ValueKind::Address;
    let key = of_host.or(case.key_ending_in(NETWORKS));
    if key.is_none() && !is_usual {
        return None;
    }
    // One text may list several, or give a range.
    let listed = Vec::from_iter(text.split([',', ' ', '-']).filter(|it| !it.is_empty()));
    let is_list = listed
        .iter()
        .all(|it| it.matches('.').count() >= 3 || it.contains("::"));
    let pieces = if is_list { listed } else { vec![text] };
    let fault = pieces
        .into_iter()
        .find_map(|it| fault_of_address(it, of_host.is_some() || is_usual))?;
    let finding = error(format!("which is no address: {fault}"), key)?;
    // `192.168.1.` is a prefix that many programs take, and three numbers may be a version.
    match text.split('.').count() {
        _ if text.ends_with('.') => None,
        _ if is_usual => Some(finding),
        3 | 5 => Some(finding.with_severity(Severity::Warning)),
        _ => Some(finding.with_severity(severity_of_address(case, text))),
    }
}

/// A malformed address is an error if it starts as a private one or as others of the model. Else it may be a version.
fn severity_of_address(case: &WrittenKey, text: &str) -> Severity {
    let number = |part: &str| part.parse().unwrap_or(0);
    let mut numbers = text.split(['.', ',']).map(number);
    let [a, b, c] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
    let start = Ipv4Addr::new(a, b, c, 0);
    let is_known = start.is_private()
        || start.is_loopback()
        || start.is_documentation()
        || case.key_stats.count_in(usual_subnet(start.into())) > 0;
    match is_known || a == 0 || text.contains(['/', ':']) {
        true => Severity::Error,
        false => Severity::Warning,
    }
}

pub(crate) fn number(case: &WrittenKey) -> Option<Diagnostic> {
    let value = case.written.value;
    let Some(number) = value.as_int().or_else(|| value.as_text()?.parse().ok()) else {
        return no_number(case);
    };
    if case
        .written
        .own_key()
        .is_some_and(|key| key.ends_with("virtual_router_id"))
        && !(1..=255).contains(&number)
    {
        return Some(case.about_value(
            Code::BadNumber,
            "and a virtual router's id lies between 1 and 255",
        ));
    }
    // -1 and 0 often mean none or any.
    let limits: [(&[&str], _, &str); 3] = [
        (
            PORTS,
            -1..=65535,
            "a port is at most 65535, and not negative",
        ),
        (&["mtu"], 68..=65536, "an MTU lies between 68 and 65536"),
        (&["vlan"], -1..=4095, "a VLAN's id is at most 4095"),
    ];
    limits.into_iter().find_map(|(words, range, limit)| {
        // Unquoted, `8080:22` is a number too, and has a warning of its own.
        let key =
            (number != 0 && !range.contains(&number)).then(|| case.key_ending_in(words))??;
        let finding = case.about_value(Code::BadNumber, &format!("and {limit}"));
        (!has_word(&key, QUANTITIES)).then(|| finding.maybe_hint(case.by_way_of(key)))
    })
}

/// A port may have a name, or be a range or a pair. So of its texts only digits that run into a letter are wrong.
fn no_number(case: &WrittenKey) -> Option<Diagnostic> {
    let text = case.text().filter(|_| case.value_kind == ValueKind::Text)?;
    let is_slip = text.starts_with(|c: char| c.is_ascii_digit())
        && text.len() <= 6
        && text.chars().all(char::is_alphanumeric);
    let is_keyword = ["auto", "default", "none", "null"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
        || text.starts_with('$');
    let of_mtu = case.key_ending_in(&["mtu"]).filter(|_| !is_keyword);
    let key = of_mtu.or(case.key_ending_in(&["port"]).filter(|_| is_slip))?;
    Some(
        case.about_value(Code::BadNumber, "which is no number")
            .maybe_hint(case.by_way_of(key)),
    )
}

/// An address that is put together from references, as in `${_param:net}.500`. The finding stands at the line that has
/// the wrong number.
pub(crate) fn assembled_address(case: &WrittenKey) -> Option<Diagnostic> {
    let written = case.text().filter(|_| case.value_kind == ValueKind::Open)?;
    if Reference::whole(written, case.settings()?).is_some() {
        return None;
    }
    case.key_ending_in(HOSTS)?;
    let (text, parts) = case.filled_in(written).filter(|it| !it.1.is_empty())?;
    let is_all_numbers = text.bytes().all(|it| it.is_ascii_digit() || it == b'.');
    let fault = fault_of_address(&text, is_all_numbers && !text.ends_with('.'))?;
    let wrong = fault.split(' ').next()?;
    let part = parts
        .iter()
        .find(|it| python::str(&it.data).contains(wrong));
    let rest = format!("comes to {text}, which is no address: {fault}");
    let finding = case
        .about_key(Code::BadAddress, &rest)
        .with_severity(severity_of_address(case, &text));
    Some(match part.filter(|_| !written.contains(wrong)) {
        Some(part) => finding
            .also(case.written.value.span, "it is put together here")
            .at(part.span),
        None => finding,
    })
}

/// A URL that starts with a reference to a host, as in `url: ${_param:api_host}/v1`.
pub(crate) fn url_without_scheme(case: &WrittenKey) -> Option<Diagnostic> {
    let text = case.text().filter(|_| case.value_kind == ValueKind::Open)?;
    let host = Reference::all_in(text, case.settings()?).next();
    host.filter(|it| it.place.start == 0 && ends_in(it.name, HOSTS))?;
    let key = case.written.own_key()?;
    let usual = case.key_stats.named(key);
    let evidence = match case.old_value().map(|old| ValueKind::of(old, None)) {
        Some(ValueKind::Url) => "it had one before".into(),
        _ if ends_in(&key, URLS) && usual.known() > 0 && usual.commonest() == ValueKind::Url => {
            format!("other lines have one at a key {key}")
        }
        _ => return None,
    };
    Some(
        case.about_value(Code::BadUrl, "which has no scheme such as http://")
            .hint(evidence),
    )
}

/// YAML accepts a closing quote without its opening one, and joins an item that has lost its dash to its neighbour.
pub(crate) fn lost_punctuation(case: &WrittenKey) -> Option<Diagnostic> {
    let text = case
        .text()
        .filter(|it| it.len() > 1 && !it.contains('\n'))?;
    let is_in_inches = text.trim_end_matches('"').parse::<f32>().is_ok() && text.contains('.');
    let is_lone =
        |quote: &char| !is_in_inches && text.ends_with(*quote) && text.matches(*quote).count() == 1;
    if let Some(quote) = ['"', '\''].into_iter().find(is_lone) {
        let finding = case.about_key(
            Code::LostPunctuation,
            &format!("ends in a {quote} that nothing opens"),
        );
        // A text that is itself in quotes has that one on purpose.
        return case
            .line(0)?
            .trim_end()
            .ends_with(text)
            .then(|| finding.hint("it becomes a part of the value"));
    }
    let joins_old_items = || {
        let list = case
            .old_as_written?
            .descend(case.written.path.split_last()?.1)?;
        let joined =
            |pair: &[Value]| Some(format!("{} {}", pair[0].as_text()?, pair[1].as_text()?));
        Some(
            list.items()
                .windows(2)
                .any(|pair| joined(pair).as_deref() == Some(text)),
        )
    };
    let takes_in_an_item = || {
        let next = case.line(1)?;
        let next = next.trim();
        Some(
            next.starts_with("- ")
                && text.contains(next)
                && !case.line(0)?.trim_end().ends_with(['>', '-', '|']),
        )
    };
    let is_joined = case.is_new() && joins_old_items() == Some(true)
        || text.contains(" - ") && takes_in_an_item() == Some(true);
    is_joined.then(|| {
        case.about_key(
            Code::LostPunctuation,
            "is one text that goes on in the next line",
        )
        .hint("has an item lost its dash, or its indent?")
    })
}

pub(crate) fn url(case: &WrittenKey) -> Option<Diagnostic> {
    let text = case
        .text()
        .filter(|it| it.contains(['/', ':']) && !it.contains([' ', '\n']))?;
    let (scheme, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic())?);
    let is_web = ["http", "https"].contains(&scheme);
    let Some(rest) = rest.strip_prefix("://") else {
        let marks = rest
            .chars()
            .take_while(|c| ":;/".contains(*c))
            .collect::<String>();
        let is_slip = is_web && marks.len() > 1 && marks.contains('/');
        return is_slip
            .then(|| case.about_value(Code::BadUrl, "which has no :// after its scheme"));
    };
    let near = ["http", "https"]
        .into_iter()
        .find(|it| scheme.starts_with(['h', 't']) && is_one_typo_from(scheme, it));
    if let Some(near) = near.filter(|_| !is_web && !["httpd", "tftp"].contains(&scheme)) {
        let finding = case.about_value(Code::BadUrl, "whose scheme is unknown");
        return Some(
            finding
                .hint(format!("did you mean {near}?"))
                .fix(&format!("{scheme}:"), &format!("{near}:")),
        );
    }

    let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let port = authority
        .rsplit_once(':')
        .and_then(|(_, port)| port.parse::<u64>().ok());
    let is_dotted = authority
        .chars()
        .all(|c| c.is_ascii_digit() || ".:".contains(c));
    let fault = match port {
        Some(65536..) => "a port is at most 65535".into(),
        _ => fault_of_address(authority, true).filter(|_| is_dotted)?,
    };
    Some(
        case.about_value(Code::BadUrl, &format!("which leads nowhere: {fault}"))
            .with_severity(Severity::Error),
    )
}
