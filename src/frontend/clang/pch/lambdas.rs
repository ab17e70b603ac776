//! Finding lambdas at global scope in preprocessed text.
//!
//! For CUDA, clang numbers the lambdas of each scope, and puts the number into their symbols. It does
//! not save the counts, and the global scope is the only one that goes on after a layer. A lambda there
//! would get the name of one in the layer. The search goes by tokens, and errs towards finding one.

use super::tokens::Token;

/// What a `[` would be after the last token.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Bracket {
    #[default]
    Lambda,
    Subscript,
    /// Only what follows its `]` tells `char *[]` from `2 * [] { return 1; }()`.
    Either,
}

/// The outermost pair of braces that is open.
#[derive(Debug, Default)]
struct Braces {
    depth: usize,
    /// Whether it is sure to be a scope of its own, and no initialiser. A `;` directly inside shows that.
    is_scope: bool,
    has_lambda: bool,
}

/// Follows preprocessed text, token by token.
#[derive(Debug, Default)]
pub struct GlobalLambdas {
    pub has_one: bool,
    braces: Braces,
    /// Whether a `{` would begin a namespace. That one need not have a `;` of its own.
    expects_scope: bool,
    next_bracket: Bracket,
    /// For a `[` that is [`Bracket::Either`], how many brackets are open.
    undecided: Option<usize>,
}

impl GlobalLambdas {
    pub fn read(&mut self, token: Token) {
        self.decide(token);
        let is_outside = self.braces.depth == 0;
        match token {
            Token::Mark(b'[') => match self.next_bracket {
                Bracket::Lambda => self.note_lambda(),
                Bracket::Either => self.undecided = self.undecided.or(Some(1)),
                Bracket::Subscript => {}
            },
            Token::Mark(b'{') => {
                self.braces.is_scope |= is_outside && self.expects_scope;
                self.braces.depth += 1;
            }
            Token::Mark(b'}') if self.braces.depth > 1 => self.braces.depth -= 1,
            Token::Mark(b'}') => {
                let braces = std::mem::take(&mut self.braces);
                self.has_one |= braces.has_lambda && !braces.is_scope;
                self.expects_scope = false;
            }
            Token::Mark(b';') => {
                self.braces.is_scope |= self.braces.depth == 1;
                self.expects_scope = false;
            }
            Token::Word(b"namespace") => {
                // It may stand first in `extern "C++" {`, and never in an initialiser.
                self.braces.is_scope |= self.braces.depth == 1;
                self.expects_scope = true;
            }
            _ => {}
        }
        self.next_bracket = match token {
            Token::Literal | Token::Word(_) | Token::Mark(b']') => Bracket::Subscript,
            Token::Mark(b')' | b'*' | b'>') => Bracket::Either,
            Token::Mark(_) | Token::AttributeStart => Bracket::Lambda,
        };
    }

    /// Follows an undecided `[` to its `]`. It was a lambda's unless a declarator or an operand ends there.
    fn decide(&mut self, token: Token) {
        self.undecided = match (self.undecided, token) {
            (None, _) => None,
            (Some(0), Token::Mark(mark)) if b",;)=>[].".contains(&mark) => None,
            (Some(0), _) => {
                self.note_lambda();
                None
            }
            (Some(open), Token::Mark(b'[')) => Some(open + 1),
            (Some(open), Token::AttributeStart) => Some(open + 2),
            (Some(open), Token::Mark(b']')) => Some(open - 1),
            (open, _) => open,
        };
    }

    fn note_lambda(&mut self) {
        match self.braces.depth {
            0 => self.has_one = true,
            _ => self.braces.has_lambda = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tokens::Tokenizer;
    use super::*;

    fn has_one(text: &str) -> bool {
        let mut lambdas = GlobalLambdas::default();
        let mut tokenizer = Tokenizer::default();
        (text.lines())
            .for_each(|line| tokenizer.read(line.as_bytes(), |token| lambdas.read(token)));
        lambdas.has_one
    }

    #[test]
    fn a_lambda_in_a_scope_of_its_own_does_not_count() {
        let others = "extern \"C++\" { namespace a { namespace b { auto f = [] {}; } } }\nextern \"C\" { int g(char *[], int n[2][3]); }\n\
            [[nodiscard]] int h(char *[]) { return [] { return '}'; }(); }\n\
            template <class T = int> struct S { int i = [] { return 1'000; }(); };\n\
            void *operator new[](unsigned long);\nauto text = R\"x(\n= [] } \")x\";\n# 1 \"= [\"\n";
        assert!(!has_one(others));
        for global in [
            "auto f = [] {};",
            "Hook hook([&](int) {});",
            "F list[] = { f(1), [] {} };",
            "F one{\n[] {}};",
            "auto x = F(1){[] {}};",
            "static function<int(int)> f{[](int) { return 1; }};",
            "struct S s{1, {[] { using namespace a; }}};",
            "alignas(8) F f{(G)[] {}};",
            "Hook hook(2 * [n = a[0], m] { return n; }());",
        ] {
            assert!(has_one(&format!("{others}{global}")), "{global}");
        }
    }
}
