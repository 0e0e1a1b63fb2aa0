// What was recorded. `data.rs` writes it, and says what each field means.

/**
 * @typedef {number} TextId A place in the table of texts.
 * @typedef {"program" | "harness" | "controller" | "faults"} Role
 * @typedef {"read" | "event" | "renewal"} Routine
 * @typedef {"rbac" | "admission" | "fault" | "server" | "nobody"} Refuser
 * @typedef {[at: number, removed: number, added: TextId[]]} Edit
 * @typedef {[good: number | null, bad: number | null, differs: boolean]} Row
 * @typedef {{name: TextId, role: Role}} Actor
 * @typedef {{verb: TextId, uri: TextId, code: number | null, fault?: TextId, refuser?: Refuser, role?: TextId[]}} Call
 *
 * @typedef {object} Step
 * @property {number} actor
 * @property {number} time
 * @property {"added" | "modified" | "deleted" | "request" | "note"} sort
 * @property {TextId} [verb]
 * @property {TextId} [kind]
 * @property {TextId} [name]
 * @property {TextId} [brief]
 * @property {TextId} [user]
 * @property {TextId} [manager]
 * @property {Routine} [routine]
 * @property {number} [object]
 * @property {Edit[]} [edits]
 * @property {Call} [request]
 *
 * @typedef {object} KubeObject
 * @property {TextId} kind
 * @property {TextId} name
 * @property {number[]} [owners]
 * @property {"ready" | "finished" | "progressing" | "failed" | "terminating" | "deleted" | "present"} state
 * @property {TextId} [why]
 * @property {TextId[]} [before]
 *
 * @typedef {{began: number, actors: Actor[], steps: Step[], objects: KubeObject[], losses: string[]}} RunData
 * @typedef {{rows: Row[], parting: number | null}} Alignment
 *
 * @typedef {object} Finding
 * @property {TextId} cause
 * @property {TextId} effect
 * @property {TextId[]} differences
 * @property {TextId} token
 * @property {TextId[]} output
 * @property {RunData | null} run
 * @property {Alignment | null} alignment
 *
 * @typedef {object} Page
 * @property {TextId} title
 * @property {TextId[]} summary
 * @property {RunData} run
 * @property {Finding[]} findings
 * @property {string[]} caveats
 * @property {string[]} texts
 */

/** @type {Page} */
const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** What would be invisible, or would reorder its neighbours. */
const UNSEEN = /[^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}]/gu;

/** @param {TextId | undefined} id */
function text(id) {
  return page.texts[id ?? 0].replace(UNSEEN, (letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`);
}

/**
 * A test of whether some texts hold every word of `query`. Each text is searched once, however many steps have it.
 * @param {string} query
 * @returns {(texts: () => (TextId | undefined)[]) => boolean}
 */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const hits = words.map((word) => page.texts.map((it) => it.toLowerCase().includes(word)));
  return (texts) => hits.every((hit) => texts().some((id) => hit[id ?? 0]));
}

/** A run, with the steps that changed each object. Steps and objects go by their places in it. */
class Run {
  /** @param {RunData} data */
  constructor({ began, actors, steps, objects, losses }) {
    this.began = began;
    this.actors = actors;
    this.steps = steps;
    this.objects = objects;
    this.losses = losses;
    this.histories = objects.map(() => /** @type {number[]} */ ([]));
    for (const [place, { object }] of steps.entries()) {
      if (object !== undefined) this.histories[object].push(place);
    }
  }

  /** @param {number} place */
  actorOf(place) {
    return this.actors[this.steps[place].actor];
  }

  /**
   * The YAML of `object` just before the step at `place`.
   * @param {number} object
   * @param {number} place
   */
  linesBefore(object, place) {
    let lines = [...(this.objects[object].before ?? [])];
    for (const earlier of this.histories[object]) {
      if (earlier >= place) break;
      for (const [at, removed, added] of (this.steps[earlier].edits ?? []).toReversed()) {
        // A call takes only so many arguments.
        if (added.length > 1000) lines = lines.slice(0, at).concat(added, lines.slice(at + removed));
        else lines.splice(at, removed, ...added);
      }
    }
    return lines;
  }
}
