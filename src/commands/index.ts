/** Every verb, in the order of the help. Each is loaded only when it is needed. */
export const COMMANDS = {
  version: async () => (await import('./version.ts')).Version,
};
