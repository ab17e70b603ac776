//! Keeps credentials out of the text that a server sends, which may repeat a request.

/// Any run of this many characters that a credential also has is hidden. That covers one that is cut
/// short or partly escaped.
const RUN: usize = 6;
const MAX_TEXT: usize = 200;

/// The credentials that a server is sent.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let words = values.into_iter().flat_map(str::split_whitespace);
        Self(words.map(str::to_owned).collect())
    }

    /// Tells one set of credentials from the next. Sixteen bits are too few to tell anything about them.
    pub fn checksum(&self) -> [u8; 2] {
        let [first, second, ..] = *blake3::hash(self.0.join(" ").as_bytes()).as_bytes();
        [first, second]
    }

    /// The start of `text` as one line of printable ASCII, with no credential in it.
    pub fn scrub(&self, text: &str) -> String {
        let printable = |c: char| match c {
            '!'..='~' => c as u8,
            c if c.is_whitespace() => b' ',
            _ => b'?',
        };
        let plain = Vec::from_iter(text.trim().chars().take(MAX_TEXT + RUN).map(printable));
        let mut shown = plain.clone();
        for secret in self.0.iter().map(String::as_bytes) {
            let length = secret.len().min(RUN);
            for (at, run) in plain.windows(length).enumerate() {
                if memchr::memmem::find(secret, run).is_some() {
                    shown[at..at + length].fill(b'*');
                }
            }
        }
        shown.truncate(MAX_TEXT);
        shown.dedup_by(|next, last| next == last && b"* ".contains(next));
        shown.into_iter().map(char::from).collect()
    }
}

#[test]
fn no_part_of_a_credential_is_shown() {
    let secrets = Secrets::new(["Bearer abcdefgh/ijklmnop", "pw1"]);
    assert_eq!(
        secrets.scrub("bad abcdefgh%2Fijklmn...\r\n\u{1b}[1m and pw1"),
        "bad *%2F*... ?[1m and *"
    );
    let cut = secrets.scrub(&format!("{}abcdefgh", "x".repeat(MAX_TEXT - 2)));
    assert!(cut.ends_with("x*"), "{cut}");
}
