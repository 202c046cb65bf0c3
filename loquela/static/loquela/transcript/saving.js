// Keeps the server's lines equal to the editor's. It sends which ids went and which lines came.
const RETRY_MILLISECONDS = 4000;

export class Saver {
  // `page` has lines(), show(text, failed), refused(message, lines) and othersChanged().
  constructor(url, page) {
    Object.assign(this, { url, page, running: null });
  }

  reset(lines, revision) {
    Object.assign(this, { saved: new Set(lines.map((line) => line.id)), revision });
  }

  change() {
    const lines = this.page.lines();
    const present = new Set(lines.map((line) => line.id));
    const change = { removed: [...this.saved].filter((id) => !present.has(id)), added: lines.filter((line) => !this.saved.has(line.id)) };
    return change.removed.length || change.added.length ? change : null;
  }

  // Resolves once everything is saved, with false if something was refused.
  save() {
    this.running ??= this.#saveAll().finally(() => (this.running = null));
    return this.running;
  }

  async #saveAll() {
    let othersChanged = false;
    for (let change; (change = this.change()); ) {
      this.page.show("Saving…");
      const answer = await this.#send(change);
      if (answer.error) {
        await this.page.refused(answer.error);
        return false;
      }
      change.removed.forEach((id) => this.saved.delete(id));
      change.added.forEach((line) => this.saved.add(line.id));
      // The revision stays behind until the others' lines have been shown.
      if (answer.revision === this.revision + 1) this.revision += 1;
      else othersChanged = true;
    }
    this.page.show("Saved");
    if (othersChanged) await this.page.othersChanged();
    return true;
  }

  // The same change is sent until the server answers, and the server takes it only once.
  async #send(change) {
    for (;;) {
      const headers = { "Content-Type": "application/json", "X-CSRFToken": document.cookie.match(/csrftoken=([^;]+)/)?.[1] };
      const response = await fetch(this.url, { method: "POST", headers, body: JSON.stringify(change), redirect: "manual" }).catch(() => null);
      if (response?.headers.get("Content-Type") === "application/json") return response.json();
      if (response?.status === 404) return { error: "This transcript has been deleted, or you may no longer change it." };
      this.page.show(response?.type === "opaqueredirect" ? "Not saved: sign in again in another tab" : "Not saved: trying again…", true);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
}
