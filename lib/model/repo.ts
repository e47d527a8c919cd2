export interface Repo {
  id: string;
  /** Unique among the registered repos. */
  name: string;
  /** The main checkout: absolute, with symlinks resolved. */
  root: string;
  registeredAt: string;
}
