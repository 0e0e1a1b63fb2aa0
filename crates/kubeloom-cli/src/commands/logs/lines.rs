//! A log's bytes, line by line.

/// How much of a line is held back to keep it apart from other logs' lines.
const MAX_LINE: usize = 1 << 20;

/// The bytes of one log that are yet to be printed, with the prefix before each line.
pub struct Lines {
    prefix: String,
    pending: Vec<u8>,
    mid_line: bool,
}

impl Lines {
    pub fn after(prefix: String) -> Self {
        Self { prefix, pending: Vec::new(), mid_line: false }
    }

    pub fn push(&mut self, piece: &[u8]) {
        for part in piece.split_inclusive(|&byte| byte == b'\n') {
            if !self.mid_line {
                self.pending.extend(self.prefix.as_bytes());
            }
            self.pending.extend(part);
            self.mid_line = !part.ends_with(b"\n");
        }
    }

    pub fn take_all(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.pending)
    }

    pub fn take_whole(&mut self) -> Vec<u8> {
        let whole = self.pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let end = if self.pending.len() > MAX_LINE { self.pending.len() } else { whole };
        self.pending.drain(..end).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_get_one_prefix_however_they_are_cut() {
        let mut lines = super::Lines::after("> ".into());
        let printed = ["o", "ne\n\ntw", "o\nthr"].map(|piece| {
            lines.push(piece.as_bytes());
            String::from_utf8(lines.take_whole()).unwrap()
        });
        assert_eq!(printed, ["", "> one\n> \n", "> two\n"]);
        assert_eq!(lines.pending, b"> thr");
    }
}
