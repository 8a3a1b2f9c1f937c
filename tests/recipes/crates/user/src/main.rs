//! Bindings in a module of a program that uses none of them.

mod bindings {
    agentbind::include_bindings!();
}

fn main() {}
