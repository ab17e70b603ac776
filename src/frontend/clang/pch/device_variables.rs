//! Finding host code that uses a device variable, in preprocessed text.
//!
//! clang notes such a use, and then keeps the variable and registers it with the runtime. It does not
//! save those notes, so on top of a layer a kernel might read a constant where the host has stored a
//! value. The search goes by tokens and names, and errs towards finding a use.

use std::collections::HashSet;

use super::tokens::Token;

/// The words whose parentheses hold no parameters.
const SPECIFIERS: [&[u8]; 5] = [
    b"__attribute__",
    b"__attribute",
    b"alignas",
    b"decltype",
    b"typeof",
];

/// What is known of the declaration or the statement that is being read.
#[derive(Debug, Default)]
struct Head {
    is_for_device: bool,
    is_for_host: bool,
    /// Whether it is a template of a library that is known to leave its instantiation to the pass.
    is_library_template: bool,
    /// Whether it has `struct` or a word of that kind, so that a `{` may begin a type.
    has_class_key: bool,
    /// Whether it has an attribute that no function can have.
    is_variable: bool,
    is_extern: bool,
    is_constant: bool,
    is_function: bool,
    /// Whether the name of its variable has been passed.
    is_named: bool,
    /// The last word that may be that name.
    name: Vec<u8>,
    parentheses: usize,
    /// Whether they belong to one of the [`SPECIFIERS`].
    is_in_specifier: bool,
    angles: usize,
}

impl Head {
    /// Whether clang notes no use by the host in it. Any other template may be instantiated at once.
    fn is_harmless(&self) -> bool {
        self.is_library_template || self.is_function && self.is_for_device && !self.is_for_host
    }
}

/// What the last token was, where that matters.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Last {
    #[default]
    Other,
    Specifier,
    /// The `(` after a name, which may begin parameters, arguments or a declarator.
    Opening,
    /// The `(*` before the name of a pointer to a function.
    Pointer,
    Dot,
}

/// Follows preprocessed text, token by token.
#[derive(Debug, Default)]
pub struct DeviceVariables {
    pub is_used_by_host: bool,
    names: HashSet<Vec<u8>>,
    head: Head,
    last: Last,
    /// The braces that are open within a harmless declaration.
    harmless_depth: usize,
}

impl DeviceVariables {
    /// Takes in a token. `in_library` says whether it is from the toolkit, clang, CCCL or the C++ library. Their
    /// constants do not count: none is used as a symbol, and libcu++ has hundreds with names such as `begin`.
    pub fn read(&mut self, token: Token, in_library: bool) {
        let last = std::mem::take(&mut self.last);
        match token {
            Token::Mark(b'{') if self.harmless_depth > 0 => self.harmless_depth += 1,
            Token::Mark(b'}') if self.harmless_depth > 0 => self.harmless_depth -= 1,
            _ if self.harmless_depth > 0 => {}
            Token::Word(word) => self.read_word(word, last, in_library),
            Token::Mark(mark) => self.read_mark(mark, last, in_library),
            Token::Literal if last == Last::Opening => {
                self.head.is_function = false;
                self.note_variable(in_library);
            }
            Token::Literal | Token::AttributeStart => {}
        }
    }

    fn read_word(&mut self, word: &[u8], last: Last, in_library: bool) {
        let head = &mut self.head;
        self.is_used_by_host |=
            last != Last::Dot && !head.is_harmless() && self.names.contains(word);
        match word {
            b"device" | b"constant" | b"managed" | b"global"
                if head.is_in_specifier && !head.is_named =>
            {
                head.is_for_device = true;
                head.is_variable |= matches!(word, b"constant" | b"managed");
            }
            b"host" if head.is_in_specifier => head.is_for_host = true,
            b"template" if last != Last::Dot && head.name.is_empty() => {
                head.is_library_template = in_library
            }
            b"struct" | b"class" | b"union" | b"enum" if head.parentheses + head.angles == 0 => {
                head.has_class_key = true
            }
            b"extern" => head.is_extern = true,
            b"constexpr" => (head.is_constant, head.is_for_host) = (true, true),
            b"const" if head.parentheses + head.angles == 0 => head.is_constant = true,
            b"operator" => head.is_function = true,
            _ if SPECIFIERS.contains(&word) => self.last = Last::Specifier,
            _ if last == Last::Pointer => {
                (head.is_function, head.name) = (false, word.to_vec());
                self.note_variable(in_library);
            }
            _ if head.parentheses + head.angles == 0 => word.clone_into(&mut head.name),
            _ => {}
        }
    }

    fn read_mark(&mut self, mark: u8, last: Last, in_library: bool) {
        let head = &mut self.head;
        let is_outermost = head.parentheses + head.angles == 0;
        let may_be_type = head.parentheses == 0 && !head.is_function && !head.is_named;
        match mark {
            b'(' => {
                if is_outermost && may_be_type && last != Last::Specifier {
                    (head.is_function, self.last) = (!head.is_variable, Last::Opening);
                }
                head.is_in_specifier |= head.parentheses == 0 && last == Last::Specifier;
                head.parentheses += 1;
            }
            b')' => {
                head.parentheses = head.parentheses.saturating_sub(1);
                head.is_in_specifier &= head.parentheses > 0;
            }
            b'*' if last == Last::Opening => self.last = Last::Pointer,
            b'*' if is_outermost => head.is_constant = false,
            b'.' => self.last = Last::Dot,
            b'<' if may_be_type => head.angles += 1,
            b'>' if may_be_type => head.angles = head.angles.saturating_sub(1),
            b'=' | b'[' | b',' if is_outermost => {
                self.note_variable(in_library);
                self.head.is_named = mark != b',';
            }
            b';' | b'{' | b'}' if head.parentheses == 0 => {
                // The variable's name comes after its type's body, so its uses cannot be told.
                self.is_used_by_host |= mark == b'{'
                    && head.has_class_key
                    && head.is_for_device
                    && !head.is_function
                    && !in_library;
                self.note_variable(in_library);
                self.harmless_depth = usize::from(mark == b'{' && self.head.is_harmless());
                self.head = Head::default();
            }
            _ => {}
        }
    }

    /// Notes the head's name, if it is that of a device variable.
    fn note_variable(&mut self, in_library: bool) {
        let head = &mut self.head;
        let is_exempt = head.is_extern || head.is_constant && in_library;
        if head.is_for_device && !head.is_function && !head.is_named && !is_exempt {
            self.names.insert(head.name.clone());
            head.is_named = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tokens::Tokenizer;
    use super::*;

    fn is_used(text: &str) -> bool {
        let text = text
            .replace("DEVICE", "__attribute__((device))")
            .replace("HOST", "__attribute__((host))");
        let mut variables = DeviceVariables::default();
        Tokenizer::default().read(text.as_bytes(), |token| variables.read(token, false));
        variables.is_used_by_host
    }

    #[test]
    fn every_form_of_declaration_is_seen() {
        for declaration in [
            "static __attribute__((constant)) float v[4];",
            "inline DEVICE A<N == 1, 2> u = 1, v{};",
            "template <class T = int> DEVICE T v;",
            "namespace { alignas(8) int v DEVICE; }",
            "static DEVICE int v(1);",
            "static __attribute__((constant)) int v(N);",
            "static DEVICE int (*v)(int) = f;",
        ] {
            assert!(!is_used(declaration), "{declaration}");
            assert!(
                is_used(&format!("{declaration} inline void up() {{ copy(v); }}")),
                "{declaration}"
            );
        }
    }

    #[test]
    fn only_code_that_the_host_may_run_counts() {
        for (code, counts) in [
            ("DEVICE int f() { if (1) { } return v; }", false),
            (
                "template <class T> struct S { DEVICE int f() { return v; } };",
                false,
            ),
            ("template <class T = int> DEVICE T f() { return v; }", false),
            ("template <class T> auto f() { return v; }", true),
            ("template <> inline int f<int>() { return v; }", true),
            ("inline DEVICE struct P { int a; } params;", true),
            ("int f(S s) { return s.v; }", false),
            ("DEVICE int g(); int f() { return g(); }", false),
            ("HOST DEVICE int f() { return v; }", true),
            (
                "DEVICE int f() { } struct S { void g() { copy(v); } };",
                true,
            ),
            ("void *address = &v;", true),
        ] {
            assert_eq!(
                is_used(&format!("static DEVICE int v; {code}")),
                counts,
                "{code}"
            );
        }
    }
}
