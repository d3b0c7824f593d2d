//! What `explain` has to say of the source.

use serde_json::{Value, json};

use crate::diagnose::source::{Crash, Findings, Fix, Step, TOP_LEVEL};
use crate::report::screen::{BAD, BOLD, DIM, GOOD, PLAIN, Screen};
use crate::text::show;

/// A heading, a sentence, and lines of code. A diff's lines start with `-` or `+`.
struct Remark {
    heading: &'static str,
    text: String,
    code: Vec<String>,
}

fn crash(crash: &Crash) -> Remark {
    let place = format!("{}, line {}", crash.file, crash.line);
    let doubt = match crash.is_usual {
        true => " That also happens on inputs that pass, so it may not be the cause.",
        false => "",
    };
    let (heading, text) = match &crash.fault {
        Some(fault) => ("Sanitizer", format!("{place}: {fault}.{doubt}")),
        None => ("Crash", place),
    };
    Remark { heading, text, code: vec![format!("  {}", crash.code)] }
}

fn suspects(names: &[String]) -> Remark {
    let name = |name: &String| match &**name {
        TOP_LEVEL => "the code outside any function".to_owned(),
        _ => format!("{}()", name.trim_end_matches("()")),
    };
    let others: Vec<String> = names[1..].iter().map(name).collect();
    let text = format!("{}, and then {}.", name(&names[0]), others.join(" and "));
    Remark { heading: "Look first at", text, code: Vec::new() }
}

fn fix(fix: &Fix) -> Remark {
    let [cases, known, fresh] = fix.passed;
    let given = if cases > 0 { format!("every case ({cases}), ") } else { String::new() };
    let text = format!(
        "{}, line {}. With this edit it passes {given}{} tried before, and {fresh} fresh ones. \
         That is no proof, and your file is unchanged.",
        fix.file,
        fix.line,
        show::count(known, "input"),
    );
    let after: Vec<&str> = fix.after.lines().collect();
    let stays = after.contains(&&*fix.before);
    let sign = |line: &str| if line == fix.before { ' ' } else { '+' };
    let lines = (!stays).then_some(('-', &*fix.before)).into_iter();
    let lines: Vec<_> = lines.chain(after.iter().map(|&line| (sign(line), line))).collect();
    let indent = |line: &str| line.bytes().take_while(u8::is_ascii_whitespace).count();
    let shared = lines.iter().map(|(_, line)| indent(line)).min().unwrap_or(0);
    let code = lines.iter().map(|(sign, line)| format!("{sign} {}", &line[shared..])).collect();
    Remark { heading: "Suggested fix", text, code }
}

fn cuts(found: &Findings) -> Vec<&'static str> {
    let step = |step: &Step| match step {
        Step::Sanitizers => "the run with sanitizers",
        Step::Coverage => "finding the function to look at",
        Step::Fix => "the search for a fix",
    };
    found.cut.iter().map(step).collect()
}

fn remarks(found: &Findings) -> Vec<Remark> {
    let mut remarks: Vec<Remark> = found.crash.iter().map(crash).collect();
    // Where only one function runs, naming it says nothing.
    remarks.extend((found.suspects.len() > 1).then(|| suspects(&found.suspects)));
    remarks.extend(found.fix.iter().map(fix));
    let note = |text| Remark { heading: "Note", text, code: Vec::new() };
    remarks.extend(
        found.unbuilt.iter().map(|why| note(format!("it cannot be built with sanitizers: {why}"))),
    );
    let cut = cuts(found);
    remarks.extend(
        (!cut.is_empty())
            .then(|| note(format!("the budget cut {}; raise --budget.", cut.join(" and ")))),
    );
    remarks
}

pub(crate) fn terminal(found: &Findings, screen: &mut Screen) {
    for (at, Remark { heading, text, code }) in remarks(found).into_iter().enumerate() {
        if at == 0 {
            screen.gap();
        }
        screen.labelled(
            (heading, if heading == "Note" { DIM } else { BOLD }),
            &format!(": {text}"),
            2,
        );
        for line in code {
            let style = match line.as_bytes()[0] {
                b'-' => BAD,
                b'+' => GOOD,
                _ => PLAIN,
            };
            screen.line(&[("  ", PLAIN), (&show::head(&line.replace('\t', "    "), 400), style)]);
        }
    }
}

/// Adds `crash`, `suspects` and `fix` to the fields of a report, and to its `cut`.
pub(crate) fn json(found: &Findings, fields: &mut Value) {
    fields["crash"] = json!(found.crash);
    fields["suspects"] = json!(found.suspects);
    fields["fix"] = json!(found.fix);
    if let Some(cut) = fields["cut"].as_array_mut() {
        cut.extend(cuts(found).into_iter().map(Value::from));
    }
}

/// The same as the terminal has, for a page that sets each remark above its lines of code.
pub(crate) fn for_page(found: &Findings) -> Value {
    let remark = |Remark { heading, text, code }| {
        let code: Vec<_> = code.iter().map(|line| show::lines(line)).collect();
        json!({ "heading": heading, "text": show::line(&text), "code": code })
    };
    remarks(found).into_iter().map(remark).collect()
}

/// Adds the same as the terminal has to a page's notes, and to its texts with their titles.
pub(crate) fn page(found: &Findings, notes: &mut Vec<String>, texts: &mut Vec<(String, String)>) {
    for Remark { heading, text, code } in remarks(found) {
        notes.push(format!("{heading}: {}", show::line(&text)));
        if !code.is_empty() {
            texts.push((heading.into(), show::lines(&code.join("\n")).into_owned()));
        }
    }
}
