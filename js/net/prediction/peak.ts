/** The greatest of the recent samples. */
export class Peak {
  /** Later in time and falling in value. */
  samples: readonly { at: number; value: number }[] = [];

  constructor(private readonly memory: number) {}

  get value(): number | undefined {
    return this.samples[0]?.value;
  }

  add(at: number, value: number): void {
    const kept = this.samples.filter((it) => it.value > value && it.at > at - this.memory);
    // Time stands still while no frames run, and a greater one of the same time lasts as long.
    this.samples = kept.at(-1)?.at === at ? kept : [...kept, { at, value }];
  }

  clear(): void {
    this.samples = [];
  }
}
