// Small values that outlive a reload. A browser that refuses storage keeps them until then.

const unsaved = new Map();

/**
 * @template {keyof Phone.Saved} Key
 * @template {Phone.Saved[Key] | null} [Otherwise=null]
 * @param {Key} key
 * @param {Otherwise} [otherwise]
 * @returns {Phone.Saved[Key] | Otherwise}
 */
export function recall(key, otherwise = /** @type {Otherwise} */ (null)) {
  try {
    return JSON.parse(localStorage.getItem(`murmux.${key}`) ?? "null") ?? unsaved.get(key) ?? otherwise;
  } catch {
    return unsaved.get(key) ?? otherwise;
  }
}

/** @type {<Key extends keyof Phone.Saved>(key: Key, value: Phone.Saved[Key]) => void} */
export function save(key, value) {
  try {
    localStorage.setItem(`murmux.${key}`, JSON.stringify(value));
  } catch {
    unsaved.set(key, value);
  }
}
