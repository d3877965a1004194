/** Promises that wait for a condition, without timers or polling. */
export class Waiters {
  readonly #checks = new Set<() => void>();

  /** Resolves once `holds()` is true, now or at a later `recheck`. Rejects with the signal's reason. */
  until(holds: () => boolean, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = () => {
        if (!signal?.aborted && !holds()) return;
        this.#checks.delete(check);
        signal?.removeEventListener('abort', check);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      this.#checks.add(check);
      signal?.addEventListener('abort', check);
      check();
    });
  }

  recheck(): void {
    for (const check of this.#checks) check();
  }
}
