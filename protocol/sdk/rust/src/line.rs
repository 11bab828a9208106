// SPDX-License-Identifier: Apache-2.0
//! The lines of the guest event protocol, version 2.

use std::fmt::{Display, Write};

pub const ID_BYTES: usize = 256;
pub const MESSAGE_BYTES: usize = 512;
const FILE_BYTES: usize = 256;

/// An event that still lacks its closing brace.
pub struct Line(String);

/// As much of the text as fits in `limit` bytes.
pub fn cut(text: &str, limit: usize) -> &str {
    let length = (0..=limit.min(text.len())).rfind(|&at| text.is_char_boundary(at));
    &text[..length.unwrap_or(0)]
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' => write!(quoted, "\\{character}"),
            '\0'..='\x1f' => write!(quoted, "\\u{:04x}", character as u32),
            _ => quoted.write_char(character),
        };
    }
    quoted + "\""
}

impl Line {
    pub fn new(kind: &str) -> Line {
        Line(format!(r#"HAIRSPRING_EVENT {{"v":2,"kind":"{kind}""#))
    }

    pub fn end(self) -> String {
        self.0 + "}\n"
    }

    pub fn field(mut self, name: &str, json: impl Display) -> Line {
        let _ = write!(self.0, r#","{name}":{json}"#);
        self
    }

    pub fn optional(self, name: &str, json: Option<impl Display>) -> Line {
        match json {
            Some(json) => self.field(name, json),
            None => self,
        }
    }

    /// Empty text is left out.
    pub fn text(self, name: &str, text: &str, limit: usize) -> Line {
        self.optional(name, (!text.is_empty()).then(|| quote(cut(text, limit))))
    }

    pub fn json(self, name: &str, json: Option<&str>) -> Line {
        let json = json.filter(|json| !json.is_empty());
        self.optional(name, json.map(|json| json.replace('\n', " ")))
    }

    pub fn place(self, file: &str, line: u32) -> Line {
        let file = quote(cut(file, FILE_BYTES));
        self.field("loc", format_args!(r#"{{"file":{file},"line":{line}}}"#))
    }

    pub fn values(self, values: &[i64]) -> Line {
        let list = format!("{values:?}").replace(' ', "");
        self.optional("vals", (!values.is_empty()).then_some(list))
    }
}
