// Unsent notes in IndexedDB. Audio is stored piece by piece, so a page that dies mid-note keeps most of it.

/** @param {IDBTransaction} transaction */
const committed = (transaction) =>
  new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onerror = transaction.onabort = () => reject(transaction.error);
  });

/** @param {string} id */
const audioOf = (id) => IDBKeyRange.bound([id, 0], [id, Infinity]);

/** @type {Promise<IDBDatabase> | null} */
let opening = null;

/** @returns {Promise<IDBDatabase>} */
function open() {
  const request = indexedDB.open("murmux", 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("notes", { keyPath: "id" });
    request.result.createObjectStore("audio");
  };
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * @template T
 * @param {(notes: IDBObjectStore, audio: IDBObjectStore) => T} work
 */
async function change(work) {
  try {
    opening ??= open();
    const transaction = (await opening).transaction(["notes", "audio"], "readwrite");
    const result = work(transaction.objectStore("notes"), transaction.objectStore("audio"));
    await committed(transaction);
    return result;
  } catch (error) {
    // Safari closes the database under a page that was in the background.
    opening = null;
    throw error;
  }
}

export async function load() {
  /** @type {Phone.Note[]} */
  const notes = (await change((notes) => notes.getAll())).result;
  for (const note of notes) note.pieces = (await change((_, audio) => audio.getAll(audioOf(note.id)))).result;
  return notes.sort((a, b) => a.order - b.order);
}

/**
 * Stores the note, and its audio from piece `from` on.
 * @param {Phone.Note} note
 * @param {number} from
 */
export function put({ pieces, ...note }, from) {
  const unstored = pieces.slice(from);
  return change((notes, audio) => {
    notes.put(note);
    for (const [at, piece] of unstored.entries()) audio.put(piece, [note.id, from + at]);
  });
}

/** @param {string} id */
export function remove(id) {
  return change((notes, audio) => {
    notes.delete(id);
    audio.delete(audioOf(id));
  });
}
