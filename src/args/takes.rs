//! The kinds of value that an option takes.

/// What follows an option's name, as `=VALUE` or as the next word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    /// `true` or `false`.
    Boolean,
    Choice(&'static [&'static str]),
    /// One value; the last given holds.
    Value(&'static str),
    /// Values between commas, which add up over repeats.
    List(&'static str),
}

impl Takes {
    /// The only values allowed, if they are few.
    pub fn choices(self) -> Option<&'static [&'static str]> {
        match self {
            Self::Boolean => Some(&["true", "false"]),
            Self::Choice(choices) => Some(choices),
            Self::Nothing | Self::Value(_) | Self::List(_) => None,
        }
    }
}
