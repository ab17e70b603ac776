//! Finding lambdas at global scope in preprocessed text.
//!
//! For CUDA, clang numbers the lambdas of each scope, and puts the number into their symbols. It does
//! not save the counts, and the global scope is the only one that goes on after a layer. A lambda there
//! would get the name of one in the layer. The search goes by tokens, and errs towards finding one.

use super::tokens::Token;

/// What is known of the declaration at global scope that is being read.
#[derive(Debug, Default)]
struct Declaration {
    /// Whether it has a keyword such as `namespace` or `struct`, or parameters, so that a body may follow.
    may_have_body: bool,
    /// Whether it is a template or an operator, in which `=` need not begin an initialiser.
    has_other_equals: bool,
    has_initialiser: bool,
    /// The parentheses, and the braces of initialisers, that are open.
    open: usize,
}

/// Follows preprocessed text, token by token.
#[derive(Debug, Default)]
pub struct GlobalLambdas {
    pub has_one: bool,
    declaration: Declaration,
    /// The braces that are open within a body, which is a scope of its own.
    depth: usize,
    /// Whether the last token can end an operand or a name, so that a `[` after it is no lambda's.
    is_after_operand: bool,
}

impl GlobalLambdas {
    pub fn read(&mut self, token: Token) {
        self.is_after_operand = match token {
            Token::Literal => true,
            Token::Word(word) => {
                self.read_word(word);
                true
            }
            Token::AttributeStart => false,
            Token::Mark(mark) => self.read_mark(mark),
        };
    }

    fn read_word(&mut self, word: &[u8]) {
        let declaration = &mut self.declaration;
        match word {
            _ if self.depth > 0 => {}
            b"namespace" | b"extern" | b"class" | b"struct" | b"union" | b"enum" => {
                declaration.may_have_body = true
            }
            b"template" | b"operator" => declaration.has_other_equals = true,
            _ => {}
        }
    }

    /// Takes in a punctuation mark, and says whether it can end an operand or a declarator.
    fn read_mark(&mut self, mark: u8) -> bool {
        let declaration = &mut self.declaration;
        let is_outermost = declaration.open == 0;
        match mark {
            b'{' if self.depth > 0 => self.depth += 1,
            b'}' if self.depth > 0 => self.depth -= 1,
            _ if self.depth > 0 => {}
            b'{' if is_outermost && declaration.may_have_body && !declaration.has_initialiser => {
                (self.depth, self.declaration) = (1, Declaration::default());
            }
            b'{' | b'(' => declaration.open += 1,
            b'}' | b')' => {
                declaration.open = declaration.open.saturating_sub(1);
                declaration.may_have_body |= mark == b')';
            }
            b'=' if is_outermost && !declaration.has_other_equals => {
                declaration.has_initialiser = true
            }
            b';' if is_outermost => self.declaration = Declaration::default(),
            b'[' => self.has_one |= !self.is_after_operand,
            _ => {}
        }
        // Before an initialiser, `*` and `>` belong to a type, as in `char *[]`.
        b")]".contains(&mark) || b"*>".contains(&mark) && !self.declaration.has_initialiser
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
        let others = "namespace a { auto f = [] {}; }\nextern \"C\" { int g(char *[], int n[2][3]); }\n\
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
        ] {
            assert!(has_one(&format!("{others}{global}")), "{global}");
        }
    }
}
