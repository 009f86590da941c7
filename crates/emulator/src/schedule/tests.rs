use proptest::prelude::*;

use super::*;

#[test]
fn a_long_timer_that_is_set_again_and_again_takes_bounded_memory() {
    let mut schedule = Schedule::new();
    for round in 0..200_000 {
        let slot = schedule.push(3_600_000_000 + round, ());
        schedule.cancel(slot);
    }
    assert!(schedule.items.len() <= 2 * NEAR, "{} slots", schedule.items.len());
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn it_agrees_with_a_sorted_map(
        steps in prop::collection::vec((0..8_u8, any::<u32>(), 0..33_u32), 0..400),
    ) {
        let (mut schedule, mut sorted) = (Schedule::new(), BTreeMap::new());
        let mut now = 0;
        for (order, (action, size, shift)) in (1_i64..).zip(steps) {
            let time = now + (u64::from(size) >> shift);
            match action {
                0..4 => {
                    sorted.insert((time, order), (schedule.push(time, order), order));
                }
                4 => {
                    sorted.insert((0, -order), (schedule.push_front(order), order));
                }
                5 => {
                    let key = sorted.keys().nth(size as usize % 8).copied();
                    if let Some((slot, item)) = key.and_then(|key| sorted.remove(&key)) {
                        prop_assert_eq!(schedule.cancel(slot), Some(item));
                    }
                }
                _ => {
                    let due = sorted.first_entry().filter(|first| first.key().0 <= time);
                    let expected = due.map(|first| first.remove_entry());
                    prop_assert_eq!(schedule.has_due(time + 1), expected.is_some());
                    prop_assert_eq!(schedule.pop(time + 1), expected.map(|(_, (_, item))| item));
                    now = expected.map_or(time, |((due, _), _)| due.max(now));
                }
            }
            prop_assert_eq!(schedule.len(), sorted.len());
        }
    }
}
