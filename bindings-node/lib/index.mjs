// One instance serves both module systems, so that a program that mixes them has one guard.
import replaceguard from "./index.js";

export const { assertNoReplace, check, diffProvider, ReplaceguardError, STATEFUL, safeOrder, safeProvider } =
  replaceguard;
export default replaceguard;
