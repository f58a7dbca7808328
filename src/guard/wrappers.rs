//! Programs that only run the rest of their arguments.

/// Each program, those of its options that take a value, and how many operands of its own it has.
const WRAPPERS: &[(&str, &[&str], usize)] = &[
    ("builtin", &[], 0),
    ("caffeinate", &["-t", "-w"], 0),
    ("command", &[], 0),
    ("env", &["-u", "--unset"], 0),
    ("exec", &["-a"], 0),
    ("flock", &["-w", "-E"], 1),
    ("gtimeout", &["-k", "-s"], 1),
    ("ionice", &["-c", "-n"], 0),
    ("nice", &["-n"], 0),
    ("nohup", &[], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "-g"], 0),
    ("time", &["-f"], 0),
    ("timeout", &["-k", "-s", "--kill-after", "--signal"], 1),
    ("xargs", &["-a", "-d", "-E", "-I", "-L", "-n", "-P", "-s"], 0),
];

/// The command that these words come to.
pub fn unwrapped<'a, 'w>(mut words: &'a [Option<&'w str>]) -> &'a [Option<&'w str>] {
    loop {
        let [Some(first), rest @ ..] = words else { return words };
        let name = first.rsplit('/').next().unwrap_or_default();
        words = match WRAPPERS.iter().find(|(wrapper, ..)| *wrapper == name) {
            Some((_, valued, operands)) => after_options(rest, valued).get(*operands..).unwrap_or_default(),
            None if first.contains('=') => rest,
            None => return words,
        };
    }
}

fn after_options<'a, 'w>(mut words: &'a [Option<&'w str>], valued: &[&str]) -> &'a [Option<&'w str>] {
    loop {
        words = match words {
            [Some(option), _, rest @ ..] if valued.contains(option) => rest,
            [Some(option), rest @ ..] if option.starts_with('-') => rest,
            _ => return words,
        };
    }
}
