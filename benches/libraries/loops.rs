//! The loops of `integrate` and `steer`, built for this CPU: the limit for a kernel on one thread.
//!
//! Takes the loop's name, `f64` or `f32`, and the number of entities, and then speaks the protocol
//! of `harness/entrant-process.js`. Data and checksum are those of `workloads/shared/`.

use std::hint::black_box;
use std::time::Instant;

type Pass = fn(&mut [f32], &mut [f32], &mut [f32], &mut [f32]);

/// Columns are `f32` in both precisions; `$real` is what the arithmetic is done in.
macro_rules! passes {
    ($module:ident, $real:ty) => {
        mod $module {
            const DT: $real = 1.0 / 60.0;
            const TARGET: $real = 500.0;
            const ACCELERATION: $real = 300.0;
            const MAX_SPEED: $real = 80.0;

            pub fn integrate(xs: &mut [f32], ys: &mut [f32], vxs: &mut [f32], vys: &mut [f32]) {
                for (((x, y), vx), vy) in xs.iter_mut().zip(ys).zip(vxs).zip(vys) {
                    *x = (*x as $real + *vx as $real * DT) as f32;
                    *y = (*y as $real + *vy as $real * DT) as f32;
                }
            }

            pub fn steer(xs: &mut [f32], ys: &mut [f32], vxs: &mut [f32], vys: &mut [f32]) {
                for (((x, y), vx), vy) in xs.iter_mut().zip(ys).zip(vxs).zip(vys) {
                    let dx = TARGET - *x as $real;
                    let dy = TARGET - *y as $real;
                    let pull = ACCELERATION * DT / ((dx * dx + dy * dy).sqrt() + 1.0);
                    let mut new_vx = *vx as $real + dx * pull;
                    let mut new_vy = *vy as $real + dy * pull;
                    let speed = (new_vx * new_vx + new_vy * new_vy).sqrt();
                    if speed > MAX_SPEED {
                        let brake = MAX_SPEED / speed;
                        new_vx *= brake;
                        new_vy *= brake;
                    }
                    *vx = new_vx as f32;
                    *vy = new_vy as f32;
                    *x = (*x as $real + new_vx * DT) as f32;
                    *y = (*y as $real + new_vy * DT) as f32;
                }
            }
        }
    };
}

passes!(double, f64);
passes!(single, f32);

fn noise(index: usize) -> f64 {
    let spread = (index as u32).wrapping_add(1).wrapping_mul(0x9e37_79b1);
    let mixed = (spread ^ (spread >> 15)).wrapping_mul(0x85eb_ca6b);
    f64::from(mixed >> 16) / 65536.0
}

fn checksum(columns: &[Vec<f32>]) -> f64 {
    columns.iter().fold(0.0, |total, column| {
        let weights = (1..=7).cycle().map(f64::from);
        let terms = column.iter().zip(weights);
        total * 1.5 + terms.map(|(&value, w)| f64::from(value) * w).sum::<f64>()
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, precision, size] = &arguments[..] else {
        return Err("expected a loop, a precision and a size".into());
    };
    let pass: Pass = match (name.as_str(), precision.as_str()) {
        ("integrate", "f64") => double::integrate,
        ("integrate", "f32") => single::integrate,
        ("steer", "f64") => double::steer,
        ("steer", "f32") => single::steer,
        _ => return Err(format!("there is no loop {name} in {precision}").into()),
    };

    let size: usize = size.parse()?;
    let mut columns = [(0, 1000.0), (1, 1000.0), (2, 100.0), (3, 100.0)].map(|(column, range)| {
        let values = (0..size).map(|row| (noise(column * size + row) * range).floor() as f32);
        values.collect::<Vec<_>>()
    });

    println!("0");
    for line in std::io::stdin().lines() {
        let line = line?;
        if let Some(repetitions) = line.strip_prefix("run ") {
            let repetitions: u64 = repetitions.parse()?;
            let start = Instant::now();
            for _ in 0..repetitions {
                let [xs, ys, vxs, vys] = black_box(&mut columns);
                pass(xs, ys, vxs, vys);
            }
            println!("{}", start.elapsed().as_nanos());
        } else if line == "checksum" {
            println!("{}", checksum(&columns));
        } else {
            return Err(format!("there is no command {line}").into());
        }
    }
    Ok(())
}
