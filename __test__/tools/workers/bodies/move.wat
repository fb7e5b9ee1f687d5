;; Without `reserve`, so the host grows its memory. Position's columns, then Velocity's or zeros.
(module
  (memory (export "memory") 0)
  (func $advance (param $position i32) (param $velocity i32) (param $scale f64) (param $dt f64)
    (f32.store (local.get $position)
      (f32.demote_f64
        (f64.add
          (f64.promote_f32 (f32.load (local.get $position)))
          (f64.mul
            (f64.mul (f64.promote_f32 (f32.load (local.get $velocity))) (local.get $scale))
            (local.get $dt))))))
  (func (export "move")
    (param $px i32) (param $py i32) (param $vx i32) (param $vy i32)
    (param $count i32) (param $dt f64) (param $tick f64) (param $drag f64) (param $lift f64)
    (local $at i32)
    (if (i32.eqz (local.get $vx)) (then (return)))
    (loop $rows
      (call $advance (i32.add (local.get $px) (local.get $at))
        (i32.add (local.get $vx) (local.get $at)) (local.get $drag) (local.get $dt))
      (call $advance (i32.add (local.get $py) (local.get $at))
        (i32.add (local.get $vy) (local.get $at)) (local.get $lift) (local.get $dt))
      ;; Velocity is read-only, so this must not come back.
      (f32.store (i32.add (local.get $vx) (local.get $at)) (f32.const -1))
      (local.set $at (i32.add (local.get $at) (i32.const 4)))
      (br_if $rows (i32.lt_u (local.get $at) (i32.shl (local.get $count) (i32.const 2)))))))
