// Listeners by name.

/** @template Values What each name carries. */
export class Signals {
  /** @type {Map<keyof Values, Function[]>} */
  #listeners = new Map();

  /**
   * @template {keyof Values} Name
   * @param {Name | Name[]} names
   * @param {(value: Values[Name]) => unknown} listener
   */
  on(names, listener) {
    for (const name of Array.isArray(names) ? names : [names])
      this.#listeners.set(name, [...(this.#listeners.get(name) ?? []), listener]);
  }

  /**
   * @template {keyof Values} Name
   * @param {Name} name
   * @param {Values[Name]} [value]
   */
  emit(name, value) {
    for (const listener of this.#listeners.get(name) ?? []) {
      try {
        listener(value);
      } catch (error) {
        reportError(error);
      }
    }
  }
}
