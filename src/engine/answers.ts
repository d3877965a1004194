import type { Answers, Question } from '../model/plan.ts';

/** Work can start at any time, so what a head said is not acted on for longer than this. */
export const HEAD_ANSWER_LIFETIME_MS = 5000;

/** Whether the answer can change while the command runs. */
export const isPerishable = ({ about }: Question): boolean => about === 'head' || about === 'owner';

export const questionKey = (question: Question): string => JSON.stringify(question);

/** The answers that one target's plans have had, by what was asked. */
export class AnswerCache {
  private readonly entries = new Map<string, { question: Question; answer: unknown; expiresAt: number }>();

  get<Q extends Question>(question: Q): Answers[Q['about']] | undefined {
    return this.entries.get(questionKey(question))?.answer as Answers[Q['about']] | undefined;
  }

  set(question: Question, answer: Answers[Question['about']], now: number): void {
    const expiresAt = question.about === 'head' ? now + HEAD_ANSWER_LIFETIME_MS : Infinity;
    this.entries.set(questionKey(question), { question, answer, expiresAt });
  }

  dropExpired(now: number): void {
    for (const [key, { expiresAt }] of this.entries) if (expiresAt < now) this.entries.delete(key);
  }

  dropPerishable(): void {
    for (const [key, { question }] of this.entries) if (isPerishable(question)) this.entries.delete(key);
  }
}
