//! The links: what can become of a message on each, and what each is carrying.

use foldhash::HashMap;
use hustings_emulator::{Error, FaultId, Link, Network, Placed, Result, Verb};
use hustings_kernel::fault::Fault;
use hustings_kernel::fault::fate::Fate;

use super::intern::{Id, Interner, map_bytes};

/// Each chance on a link doubles the answers to try.
const MOST_CHANCES: usize = 12;

/// One direction of a link, under faults that never change.
pub(super) struct LinkModel {
    pub(super) link: Link,
    /// Every fate that a message can meet, the harmless one first.
    pub(super) fates: Vec<Fate>,
    pub(super) keeps_order: bool,
    /// Blocked for good, so that nothing sent on it can matter again.
    pub(super) is_blocked: bool,
}

/// The model of each of the network's links.
pub(super) fn link_models(network: &Network, faults: &[Placed]) -> Result<Vec<LinkModel>> {
    let mut covering = vec![Vec::new(); network.links().len()];
    let for_kernel: Vec<_> = faults.iter().map(|placed| placed.for_kernel(0)).collect();
    for (at, placed) in faults.iter().enumerate().filter(|(_, it)| it.verb() != Verb::Delay) {
        for link in placed.links(network) {
            covering[link.index()].push((FaultId(at), &for_kernel[at]));
        }
    }
    network.links().zip(covering).map(|(link, faults)| LinkModel::new(link, &faults)).collect()
}

impl LinkModel {
    fn new(link: Link, faults: &[(FaultId, &Fault)]) -> Result<Self> {
        let verbs = faults.iter().map(|(_, fault)| fault.impairment.verb());
        let chances = verbs.filter(|verb| matches!(verb, Verb::Lose | Verb::Duplicate)).count();
        if chances > MOST_CHANCES {
            return Err(Error::invalid(format_args!(
                "one link has {chances} `lose` and `duplicate` faults, and explore takes at most \
                 {MOST_CHANCES}; it ignores how likely they are, so one `lose` is as good as many"
            )));
        }
        let mut fates = Vec::new();
        for answers in 0..1 << chances {
            let mut bits = (0..).map(|bit| answers >> bit & 1 == 1);
            let fate =
                Fate::of(faults.iter().copied(), |_, _| bits.next() == Some(true), |_| 0, |_| {});
            if !fates.contains(&fate) {
                fates.push(fate);
            }
        }
        Ok(Self {
            link,
            keeps_order: !matches!(fates[0], Fate::Sent { may_overtake: true, .. }),
            fates,
            is_blocked: faults.iter().any(|(_, fault)| fault.impairment.blocks()),
        })
    }
}

/// One fate for each message of a step that has several. It counts through all the combinations.
#[derive(Default)]
pub(super) struct Choices {
    /// For each such message its link, the place of the chosen fate, and the number of fates.
    digits: Vec<(usize, usize, usize)>,
    used: usize,
}

impl Choices {
    #[inline]
    pub(super) fn fate(&mut self, link: &LinkModel) -> Fate {
        if let [only] = link.fates[..] {
            return only;
        }
        if self.used == self.digits.len() {
            self.digits.push((link.link.index(), 0, link.fates.len()));
        }
        self.used += 1;
        link.fates[self.digits[self.used - 1].1]
    }

    /// Moves on to the next combination, if there is one. If not, it is ready for another step.
    #[inline]
    pub(super) fn advance(&mut self) -> bool {
        self.used = 0;
        while let Some((_, chosen, count)) = self.digits.last_mut() {
            *chosen += 1;
            if chosen < count {
                return true;
            }
            self.digits.pop();
        }
        false
    }

    pub(super) fn clear(&mut self) {
        self.digits.clear();
    }

    pub(super) fn chosen(&self, link_models: &[LinkModel]) -> Vec<(Link, Fate)> {
        self.digits
            .iter()
            .map(|&(at, chosen, _)| (link_models[at].link, link_models[at].fates[chosen]))
            .collect()
    }
}

/// What links carry: lists of messages, oldest first, or sorted where order is not kept.
pub(super) struct Contents {
    lists: Interner<Box<[Id]>>,
    with: HashMap<(Id, Id, bool), Id>,
    without: HashMap<(Id, Id), Id>,
    /// The most messages that any link has carried at once.
    pub(super) longest: usize,
}

impl Contents {
    pub(super) const EMPTY: Id = 0;

    pub(super) fn new() -> Self {
        let mut lists = Interner::default();
        lists.id(Box::default());
        Self { lists, with: HashMap::default(), without: HashMap::default(), longest: 0 }
    }

    /// The different messages that can arrive next.
    #[inline]
    pub(super) fn next(&self, queue: Id, keeps_order: bool) -> impl Iterator<Item = Id> {
        let list = &self.lists[queue];
        let free = if keeps_order { &list[..1] } else { list };
        free.chunk_by(Id::eq).map(|equal| equal[0])
    }

    #[inline]
    pub(super) fn with(&mut self, queue: Id, message: Id, keeps_order: bool) -> Id {
        *self.with.entry((queue, message, keeps_order)).or_insert_with(|| {
            let mut list = [&self.lists[queue][..], &[message]].concat();
            if !keeps_order {
                list.sort();
            }
            self.longest = self.longest.max(list.len());
            self.lists.id(list.into())
        })
    }

    #[inline]
    pub(super) fn without(&mut self, queue: Id, message: Id) -> Id {
        *self.without.entry((queue, message)).or_insert_with(|| {
            let mut list = self.lists[queue].to_vec();
            list.remove(list.iter().position(|&m| m == message).expect("the link carries it"));
            self.lists.id(list.into())
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.lists.bytes() + map_bytes(&self.with) + map_bytes(&self.without)
    }
}
