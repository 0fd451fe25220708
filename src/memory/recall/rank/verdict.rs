//! Whether a prompt gets a memory, and why, in plain words.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    SameTicket,
    SameWords,
    InTheAnswer,
    SameMeaning,
    LaterWord,
    Aside,
    SmallTalk,
    Chore,
    OfAChore,
    FollowUp,
    Twin,
    Repeat,
    NearMiss,
    TooFar,
    NoMemories,
}

impl Verdict {
    pub fn injects(self) -> bool {
        matches!(
            self,
            Self::SameTicket
                | Self::SameWords
                | Self::InTheAnswer
                | Self::SameMeaning
                | Self::LaterWord
                | Self::Aside
        )
    }

    /// Said of one memory.
    pub fn reason(self) -> &'static str {
        match self {
            Self::SameTicket => "It names the same ticket or error code as the prompt.",
            Self::SameWords => "It has the words that matter in the prompt.",
            Self::InTheAnswer => "Its answer has rare words of the prompt.",
            Self::SameMeaning => "It is closer to the prompt in meaning than the other memories are.",
            Self::LaterWord => "It is a later word on a memory that matches.",
            Self::Aside => "It is a less certain match, which gets a line beside a likelier one.",
            Self::SmallTalk => "The prompt asks about nothing in particular.",
            Self::Chore => "The prompt is an everyday chore, which no earlier turn helps with.",
            Self::OfAChore => "The match is a past chore, which helps only with a question or a fault.",
            Self::FollowUp => "The prompt replies to the turn before it, which the model already has.",
            Self::Twin => "The same request was made before, and what was done then is unlikely to help now.",
            Self::Repeat => "It repeats a memory above.",
            Self::NearMiss => {
                "It is not close enough to be given alone, but may get a line beside a likelier match."
            }
            Self::TooFar => "It is not close enough to the prompt to be likely to help.",
            Self::NoMemories => "No memory matches the prompt.",
        }
    }

    /// Said of a prompt that got nothing, if this is the verdict on its best match.
    pub fn silence(self) -> &'static str {
        match self {
            Self::NearMiss | Self::TooFar => "No memory is close enough to be likely to help.",
            _ => self.reason(),
        }
    }
}
