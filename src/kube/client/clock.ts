/** The API server's time. Objects' timestamps are on its clock, and this machine's may be minutes off. */
export class ServerClock {
  private offsetMs = 0;

  now(): number {
    return Date.now() + this.offsetMs;
  }

  /**
   * A Date header is rounded down to the second, and was written between `sentAt` and now, so it gives a range for
   * the offset. The offset moves only as far as that range's edge, so it stays 0 if the clocks agree.
   */
  adjust(dateHeader: string | undefined, sentAt: number): void {
    const date = Date.parse(dateHeader ?? '');
    if (Number.isNaN(date)) return;
    this.offsetMs = Math.min(Math.max(this.offsetMs, date - Date.now()), date + 1000 - sentAt);
  }
}
