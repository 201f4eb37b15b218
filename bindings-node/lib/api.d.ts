import type { ComponentResource, Input, ProviderResource, Resource } from "@pulumi/pulumi";
import type { ProviderDiff, Report, Sequence } from "./types.js";

export * from "./types.js";

/** Every type that holds data, an address or an identity. */
export declare const STATEFUL: unique symbol;

export interface GuardOptions {
  /** Patterns to leave out. A resource or component that is named itself stays guarded. */
  exclude?: readonly string[];
  /** With `false`, removals pass and a plain `pulumi destroy` works. */
  guardDeletes?: boolean;
}

/** Stops any replacement of a resource, or of anything inside a component, and returns it. */
export declare function assertNoReplace<R extends Resource>(resource: R, options?: GuardOptions): R;
/** Stops any replacement of what a type pattern or `STATEFUL` selects. */
export declare function assertNoReplace(types: string | typeof STATEFUL, options?: GuardOptions): void;
/** Stops any replacement in the stack, except of types that are built to be replaced. */
export declare function assertNoReplace(options?: GuardOptions): void;

export interface ProviderOptions {
  /** Your own word for which system this is, such as an account id. It is remembered from run to run. */
  target?: Input<string>;
}

/** Lets a provider's credentials change in place, and stops it from pointing at another system. Returns its argument. */
export declare function safeProvider<R extends ProviderResource | ComponentResource>(
  provider: R,
  options?: ProviderOptions,
): R;
/** The same for every provider of the stack, default ones too. */
export declare function safeProvider(): void;

/** A path, the text or bytes of a plan, or the parsed plan. */
export type Plan = string | URL | Uint8Array | object;

export interface PlanOptions {
  /** The path of a `pulumi stack export`, for facts that the plan leaves out. */
  state?: string;
  /** The path of the policy file. */
  config?: string;
}

export interface CheckOptions extends PlanOptions {
  /** The Terraform workspace that the plan is for. */
  stack?: string;
  /** Approval codes, besides those in `REPLACEGUARD_ALLOW`. */
  allow?: readonly string[];
}

/** Judges a plan. A block is a result: read `verdict`. */
export declare function check(plan: Plan, options?: CheckOptions): Report;

/** The safe order of each replacement in a plan, and the stages of the whole. */
export declare function safeOrder(plan: Plan, options?: PlanOptions): Sequence;

/** Whether two configs of a provider point at the same system. Each is an object, or JSON or YAML text. */
export declare function diffProvider(
  name: string,
  before: object | string,
  after: object | string,
  options?: Pick<PlanOptions, "config">,
): ProviderDiff;

/** Nothing could be judged or guarded. */
export declare class ReplaceguardError extends Error {
  /** A stable code, such as `bad-input` or `misuse`. */
  readonly code: string;
}
