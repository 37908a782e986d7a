// Listeners by name.

export class Signals {
  #listeners = new Map();

  /** `names` are separated by spaces. */
  on(names, listener) {
    for (const name of names.split(" "))
      this.#listeners.set(name, [...(this.#listeners.get(name) ?? []), listener]);
  }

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
