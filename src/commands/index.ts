/** Every verb, in the order of the help. Each is loaded only when it is needed. */
export const COMMANDS = {
  validate: async () => (await import('./validate.ts')).Validate,
  version: async () => (await import('./version.ts')).Version,
  link: async () => (await import('./link.ts')).Link,
};
