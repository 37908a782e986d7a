// Small values that outlive a reload. A browser that refuses storage keeps them until then.

const unsaved = new Map();

export function recall(key, otherwise = null) {
  try {
    return JSON.parse(localStorage.getItem(`murmux.${key}`)) ?? unsaved.get(key) ?? otherwise;
  } catch {
    return unsaved.get(key) ?? otherwise;
  }
}

export function save(key, value) {
  try {
    localStorage.setItem(`murmux.${key}`, JSON.stringify(value));
  } catch {
    unsaved.set(key, value);
  }
}
