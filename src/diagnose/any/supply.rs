//! Chooses new inputs to try, from the generator and from the shape. One seed gives the same ones in
//! the same order.

use rand::{RngExt, SeedableRng};

use super::given;
use super::space::{Input, Origin};
use super::tools::Generator;
use crate::diagnose::shape::{Random, Shape};
use crate::engine::Plan;
use crate::model::{Cancel, Result};

pub(super) struct Supply<'a> {
    plan: &'a Plan<'a>,
    generator: Option<Generator>,
    next_seed: u64,
    pub(super) random: Random,
    made: usize,
}

impl<'a> Supply<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, generator: Option<Generator>, seed: u64) -> Self {
        Self { plan, generator, next_seed: seed, random: Random::seed_from_u64(seed), made: 0 }
    }

    /// The generator's next `count` inputs, if there is a generator.
    pub(super) fn generated(&mut self, count: usize, stop: &Cancel) -> Result<Vec<Input>> {
        let Some(generator) = &self.generator else { return Ok(Vec::new()) };
        let seeds: Vec<u64> =
            (0..count as u64).map(|place| self.next_seed.wrapping_add(place)).collect();
        self.next_seed = self.next_seed.wrapping_add(count as u64);
        let (inputs, error) = generator.inputs(self.plan, stop, &seeds);
        let cleaned = |it: Input| Input::new(given::cleaned(it.bytes.to_vec()), it.origin);
        error.map_or_else(|| Ok(inputs.into_iter().map(cleaned).collect()), Err)
    }

    /// Up to `count` inputs that are `wanted`, made from `shapes`.
    pub(super) fn made(
        &mut self,
        shapes: &[Shape],
        count: usize,
        stop: &Cancel,
        wanted: &dyn Fn(&Input) -> bool,
    ) -> Vec<Input> {
        let mut inputs = Vec::new();
        for _ in (0..8 * count).take_while(|_| !shapes.is_empty() && !stop.is_due()) {
            // Three in four keep only to what the validator asks.
            let shape = &shapes[if self.random.random_ratio(1, 4) { 0 } else { shapes.len() - 1 }];
            let input =
                shape.make(self.scale(), &mut self.random).map(|it| Input::new(it, Origin::Shape));
            inputs.extend(input.filter(wanted));
            if inputs.len() == count {
                break;
            }
        }
        inputs
    }

    /// Mostly tiny. The longer nothing has failed, the larger the few others are.
    fn scale(&mut self) -> usize {
        self.made += 1;
        match self.random.random_range(0..100) {
            0 if self.made > 400 => self.random.random_range(100..=1000),
            1..=4 if self.made > 100 => self.random.random_range(20..=100),
            5..=24 if self.made > 20 => self.random.random_range(9..=20),
            _ => self.random.random_range(2..=8),
        }
    }
}
