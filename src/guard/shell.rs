//! A shell script as the steps that it would take, in order. The script is parsed, and never run.

use super::syntax::Syntax;
use tree_sitter::Node;

/// `None` is a word whose value only the shell knows: one with a variable, a substitution or a wildcard.
pub type Word = Option<String>;

#[derive(Debug, PartialEq)]
pub enum Step {
    /// A program and its arguments.
    Run(Vec<Word>),
    /// Output is redirected into this file.
    Write(Word),
    /// Part of the script could not be made out.
    Unknown,
    /// Until the matching `LeaveSubshell`, a change of folder does not reach the steps outside.
    EnterSubshell,
    LeaveSubshell,
}

enum Pending<'tree> {
    Node(Node<'tree>),
    Step(Step),
    /// In `rm 2>log a`, the grammar gives `a` to the redirection, though the shell gives it to `rm`.
    Argument(Word),
}

/// Of a script with a syntax error, the parts that can be made out.
pub fn steps(script: &str) -> Vec<Step> {
    let Some(script) = &Syntax::of(script) else { return vec![Step::Unknown] };
    // A list and not recursion, since a script can be nested to any depth.
    let mut pending = vec![Pending::Node(script.tree.root_node())];
    let mut steps = Vec::from_iter(script.tree.root_node().has_error().then_some(Step::Unknown));
    while let Some(next) = pending.pop() {
        match next {
            Pending::Step(step) => steps.push(step),
            Pending::Argument(word) => {
                if let Some(Step::Run(words)) = steps.iter_mut().rfind(|step| matches!(step, Step::Run(_))) {
                    words.push(word);
                }
            }
            Pending::Node(node) => pending.extend(parts(node, script).into_iter().rev()),
        }
    }
    steps
}

/// What the shell does for this node, in order.
fn parts<'tree>(node: Node<'tree>, script: &Syntax) -> Vec<Pending<'tree>> {
    let mut parts: Vec<_> = children(node).into_iter().map(Pending::Node).collect();
    match node.kind() {
        "subshell" | "command_substitution" | "process_substitution" => {
            parts.insert(0, Pending::Step(Step::EnterSubshell));
            parts.push(Pending::Step(Step::LeaveSubshell));
        }
        "command" => {
            let words = field(node, "name").into_iter().chain(field(node, "argument"));
            parts.push(Pending::Step(Step::Run(words.map(|word| value(word, script)).collect())));
        }
        "file_redirect" => {
            let arguments = field(node, "destination").into_iter().skip(1);
            parts.extend(arguments.map(|word| Pending::Argument(value(word, script))));
            parts.extend(written_file(node, script).map(Step::Write).map(Pending::Step));
        }
        _ => {}
    }
    parts
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn field<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn written_file(redirect: Node, script: &Syntax) -> Option<Word> {
    let writes =
        redirect.children(&mut redirect.walk()).any(|part| [">", ">>", ">|", "&>", "&>>"].contains(&part.kind()));
    let destination = redirect.child_by_field_name("destination")?;
    // `>&` copies a descriptor, unless a file's name follows it.
    let writes = writes || (script.text(redirect)?.contains(">&") && destination.kind() != "number");
    writes.then(|| value(destination, script))
}

fn value(word: Node, script: &Syntax) -> Word {
    if !is_literal(word, script) {
        return None;
    }
    let mut unquoted = shlex::split(script.text(word)?)?;
    unquoted.pop().filter(|_| unquoted.is_empty())
}

fn is_literal(word: Node, script: &Syntax) -> bool {
    match word.kind() {
        "word" | "number" => !script.has_unescaped(word, b"*?[{$"),
        "raw_string" | "string_content" => true,
        "string" | "concatenation" | "command_name" => children(word).into_iter().all(|part| is_literal(part, script)),
        _ => false,
    }
}

/// Whether the script runs one program, with arguments that are written out, and does nothing else.
pub fn is_simple(script: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || " -_./:=@,+%".contains(c);
    script.chars().all(is_plain)
        && script.split(' ').next().is_some_and(|program| !program.is_empty() && !program.contains('='))
}
