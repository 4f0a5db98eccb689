//! Which actions each footer offers, and in which order.

use super::Command::{self, *};
use super::{Motion, Scope};

#[rustfmt::skip]
pub fn of(scope: Scope) -> &'static [Command] {
    match scope {
        Scope::Nodes => &[Filter, Enter, Overview, GoTo, Classify, Problems, AskSalt, FlatList, NextPane, Changes, DiffNode, CompareRole, AllClasses, States, Help, Quit],
        Scope::Classes => &[StepForward, Enter, Search, Edit, Try, MergeOrder, NextPane, ToggleFold, Zoom, Help, Quit],
        Scope::Pillar => &[Enter, Search, GoTo, Why, History, Edit, Try, Copy, Classify, Back, UsedBy, AcrossFleet, FullValue, Reveal, Help, Quit],
        Scope::Why => &[Enter, Edit, Escape, Why, NextPane, Zoom, Help, Quit],
        Scope::Page => &[Enter, Escape, Search, Edit, Copy, Help, Quit],
        Scope::Results => &[NextView, Enter, Escape, Search, Edit, Copy, Help, Quit],
        Scope::Overview => &[Enter, NextPane, Filter, Layers, AskSalt, CompareRole, Problems, GoTo, Classify, Find, Zoom, Escape, Help, Quit],
        Scope::Runs => &[Enter, Unfold, NextPane, Zoom, Escape, Help, Quit],
        Scope::Layers => &[Unfold, Enter, StepForward, Includers, NextView, ToggleFold, Search, Edit, Help, Escape],
        Scope::Commits => &[Enter, DiffCommits, Mark, Escape, Search, Copy, Help, Quit],
        Scope::Trials => &[SavePatch, CopyPatch, TakeBack, Escape, Enter, Undo, EditCopy, Help, Quit],
        Scope::Minions => &[Enter, AskSalt, CopyRefresh, Escape, Edit, Search, Help, Quit],
        Scope::Bus => &[Enter, RetryEvent, ToggleFollowing, RecordAll, Escape, RecordEvent, Help, Quit],
        Scope::Form => &[Enter, ReadResult, Copy, Suggest, NextView, ToggleTag, FillFromSalt, Move(Motion::Down), Scroll(Motion::PageDown), Help, Escape],
        Scope::Trying => &[Suggest, Enter, Escape],
        Scope::Quitting => &[Quit, SaveUnsaved, Escape],
        Scope::Restoring => &[Enter, Escape, Discard],
        Scope::Prompt | Scope::Confirming => &[Enter, Escape],
        Scope::Anywhere | Scope::Browsing | Scope::Panes => &[],
    }
}
