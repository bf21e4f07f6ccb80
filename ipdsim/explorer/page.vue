<!-- The browser's own controls, which every pointer, keyboard and screen reader can work.
     All text is bound as text, never as markup. -->
<template>
  <div class="explorer" :class="settings.tab">
    <!-- The buttons come first, so no message can move one from under the mouse. -->
    <header>
      <div role="tablist" aria-label="What to watch">
        <button v-for="tab in form.menus.tab" :key="tab" role="tab"
                :aria-selected="String(settings.tab === tab)" @click="set('tab', tab, 0)"
        >{{ tab[0].toUpperCase() + tab.slice(1) }}</button>
      </div>
      <div class="buttons">
        <button class="main" @click="act(running ? 'pause' : 'play')">{{ running ? "Pause" : "Play" }}</button>
        <button @click="act('step')">Step</button>
        <button @click="act('restart')">Restart</button>
      </div>
      <label class="stride">
        <select aria-label="rounds a step" :value="settings[strideKey]"
                @change="set(strideKey, $event.target.value, 0)">
          <option v-for="rounds in form.menus[strideKey]" :key="rounds" :value="rounds">{{ count(rounds) }}</option>
        </select>
        <span>rounds a step</span>
      </label>
    </header>

    <p v-if="form.complaint && !changed" class="box fault link" role="alert">{{ form.complaint }}</p>

    <div class="columns">
      <section class="controls" aria-label="Settings">
        <h2>What a player gets</h2>
        <div class="payoffs">
          <span></span><small>against C</small><small>against D</small>
          <template v-for="(keys, action) in { C: 'RS', D: 'TP' }">
            <small :key="action">for {{ action }}</small>
            <label v-for="key in keys.split('')" :key="key">
              <span>{{ key }}</span>
              <input v-bind="field(key, key)" :value="settings[key]" v-on="typing(key)">
            </label>
          </template>
        </div>
        <template v-for="key in ['R', 'S', 'T', 'P']">
          <p v-if="messages[key]" :key="key" :id="'fault-' + key" class="message" role="alert">{{ messages[key] }}</p>
        </template>

        <div v-for="control in controls" :key="control.key" class="control" :class="control.kind">
          <label :for="'set-' + control.key" :title="control.help">{{ control.label }}</label>
          <select v-if="control.kind === 'menu' || control.kind === 'player'" :id="'set-' + control.key"
                  :aria-label="control.spoken" :value="settings[control.key]"
                  @change="choose(control, $event.target.value)">
            <option v-for="name in control.menu || form.menus[control.key]" :key="name" :value="name"
            >{{ name }}</option>
          </select>
          <template v-else>
            <input v-if="control.kind === 'slider'" type="range" :aria-label="control.spoken"
                   :title="control.help" :min="control.low" :max="control.high" :step="control.step"
                   :value="position(control)" :class="{ unset: !settings[control.key] }"
                   @input="set(control.key, $event.target.value, 150)" @change="send()">
            <input v-bind="field(control.key, control.spoken)" :value="settings[control.key]"
                   :placeholder="control.optional ? 'unset' : ''" v-on="typing(control.key)">
          </template>
          <p v-if="messages[control.key]" :id="'fault-' + control.key" class="message" role="alert">{{ messages[control.key] }}</p>
          <small v-if="control.note">{{ control.note }}</small>
        </div>
      </section>

      <section ref="view" class="view" :class="{ current, settled }" aria-label="Results">
        <p v-if="Object.keys(messages).length" class="box fault">Correct the entry that is marked in red.</p>
        <p v-if="reply.fault" class="box fault" role="alert">{{ reply.fault }}</p>
        <div class="results">
          <div class="notices" role="status"><p v-if="reply.notice" class="box">{{ reply.notice }}</p></div>
          <div class="heading">
            <h2 v-if="frame" class="round">Round {{ count(frame.rounds) }}</h2>
            <span v-if="work" class="work"><progress :aria-label="work" v-bind="done"></progress> {{ work }}</span>
          </div>
          <template v-if="frame">
            <figure>
              <img :src="frame.picture" :alt="frame.description" :width="frame.width" :height="frame.height">
              <figcaption><small>{{ frame.caption }}</small></figcaption>
            </figure>
            <div v-for="(table, name) in tables" :key="name" class="sheet" :class="name">
              <table>
                <tr><th v-for="cell in table.header" scope="col">{{ cell }}</th></tr>
                <tr v-for="row in table.rows"><td v-for="cell in row">{{ cell }}</td></tr>
              </table>
            </div>
            <p v-if="reply.many_note" class="many-note"><small>{{ reply.many_note }}</small></p>
            <h2 v-if="reply.commands.length">To reproduce this</h2>
            <pre v-for="command in reply.commands">{{ command }}</pre>
          </template>
        </div>
      </section>
    </div>
  </div>
</template>

<script>
const TYPING_MILLISECONDS = 700; // of rest, after which a half-typed number is unlikely

module.exports = {
  data() {
    return { settings: { tab: "match" }, serial: 0, playing: false, changed: false };
  },
  created() {
    this.settings = { ...this.form.settings };
  },
  mounted() {
    document.documentElement.lang = "en";
    // Solara's own setting forbids zooming.
    document.querySelector("meta[name=viewport]").content = "width=device-width, initial-scale=1";
    this.observer = new ResizeObserver(() => {
      if (this.$refs.view.clientWidth !== this.width) this.later(this.width ? 150 : 0);
    });
    this.observer.observe(this.$refs.view);
    addEventListener("beforeunload", this.cancel); // when Solara closes its connection
  },
  destroyed() {
    this.observer.disconnect();
    removeEventListener("beforeunload", this.cancel);
    this.cancel();
  },
  watch: {
    query(query) {
      if (this.changed) history.replaceState(history.state, "", query ? "?" + query : location.pathname);
    },
  },
  computed: {
    reply() {
      return this.shown && this.shown.settings.tab === this.settings.tab ? this.shown : {};
    },
    query() {
      return this.changed && this.shown ? this.shown.query : null;
    },
    frame() {
      return this.reply.frame;
    },
    messages() {
      return this.reply.messages || {};
    },
    tables() {
      return this.reply.many ? { run: this.frame.table, many: this.reply.many } : { run: this.frame.table };
    },
    heard() {
      return this.reply.serial === this.serial;
    },
    // Results are faded unless they were made from exactly what the controls read.
    current() {
      const same = (key) => this.reply.settings[key] === this.settings[key];
      return Boolean(this.reply.fits) && Object.keys(this.settings).every(same);
    },
    settled() {
      return this.current && this.heard && !this.running;
    },
    running() {
      return this.heard ? this.reply.running : this.playing;
    },
    work() {
      if (this.reply.goal) return `Playing to round ${this.count(this.reply.goal)}.`;
      return this.heard ? this.reply.pending : "Working.";
    },
    done() {
      return this.reply.goal ? { value: this.frame.rounds, max: this.reply.goal } : {};
    },
    strideKey() {
      return this.settings.tab + ".step";
    },
    controls() {
      const slider = (key) => ({ ...this.form.sliders[key], kind: "slider", key, label: key, spoken: key });
      const shared = [slider("noise"), { kind: "number", key: "seed", label: "seed", spoken: "seed" }];
      if (this.settings.tab === "match") {
        return [...shared, ...this.player("row", "row player"), ...this.player("column", "column player")];
      }
      const neighbours = { kind: "menu", key: "neighbours", label: "neighbours" };
      return [...shared, ...this.player("resident", "player"), ...["side", "allc", "alld"].map(slider), neighbours];
    },
  },
  methods: {
    player(seat, label) {
      const offer = this.form.players[this.settings[seat]] || { sliders: [], words: {} };
      const part = (name) => ({ label: name, spoken: `${name} of the ${label}` });
      const further = { ...part("further parameters"), kind: "text", key: seat + "-further", note: offer.hint };
      return [
        { kind: "player", key: seat, label, note: offer.summary },
        ...offer.sliders.map((each) => ({ ...each, ...part(each.name), kind: "slider", key: `${seat}.${each.name}` })),
        ...Object.entries(offer.words).map(([name, menu]) => ({ ...part(name), menu, kind: "menu", key: `${seat}.${name}` })),
        ...(offer.hint ? [further] : []),
      ];
    },
    field(key, spoken) {
      const faulty = Boolean(this.messages[key]);
      return {
        id: "set-" + key, type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false",
        "aria-label": spoken, "aria-invalid": String(faulty), "aria-describedby": faulty && "fault-" + key,
      };
    },
    typing(key) {
      return {
        input: (event) => this.set(key, event.target.value, TYPING_MILLISECONDS),
        change: () => this.send(),
      };
    },
    position(control) {
      const [above, below = 1] = this.settings[control.key].split("/");
      return above.trim() && Number.isFinite(above / below) ? above / below : (control.low + control.high) / 2;
    },
    count(number) {
      return Number(number).toLocaleString("en");
    },
    choose({ kind, key }, name) {
      if (kind === "player") {
        const own = (other) => other.startsWith(key + ".") || other === key + "-further";
        const others = Object.entries(this.settings).filter(([other]) => !own(other));
        const offer = this.form.players[name];
        this.settings = { ...Object.fromEntries(others), ...(offer ? offer.starts[key] : {}) };
      }
      this.set(key, name, 0);
    },
    set(key, text, milliseconds) {
      this.settings[key] = text;
      this.changed = true;
      this.later(milliseconds);
    },
    cancel() {
      clearTimeout(this.timer);
    },
    later(milliseconds) {
      this.cancel();
      this.timer = setTimeout(() => this.send(), milliseconds);
    },
    act(action) {
      this.send(action);
      const view = this.$refs.view;
      if (view.getBoundingClientRect().top > innerHeight / 2) view.scrollIntoView();
    },
    send(action = "") {
      this.cancel();
      this.playing = action === "play" || (this.running && action !== "pause" && action !== "step");
      this.serial += 1;
      this.width = this.$refs.view.clientWidth;
      const { serial, width } = this;
      this.ask({ settings: { ...this.settings }, action, serial, width, density: devicePixelRatio });
    },
  },
};
</script>

<style id="explorer">
.explorer { --accent: #1565c0; --fault: #b00020; color: #222; font-size: 15px; line-height: 1.35; }
.explorer p { margin: 0; }
.explorer small { color: #555; font-size: 13px; }
.explorer h2 { font-size: 15px; font-weight: 500; margin: 8px 0 4px; }
.explorer :focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }

.explorer header { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 6px 16px;
                   align-items: center; padding: 8px 24px; background: white; border-bottom: 1px solid #ddd; }
.explorer [role=tablist] { flex: 0 0 336px; }
.explorer button { height: 36px; padding: 0 16px; font-weight: 500; }
.explorer [role=tab] { color: #555; border-bottom: 3px solid transparent; }
.explorer [aria-selected=true] { color: var(--accent); border-color: var(--accent); }
.explorer .buttons { display: flex; gap: 8px; }
.explorer .buttons button { width: 84px; padding: 0; border: 1px solid #888; border-radius: 4px; }
.explorer .buttons .main { color: white; background: var(--accent); border-color: var(--accent); }
.explorer .stride { display: flex; gap: 6px; align-items: center; white-space: nowrap; }

.explorer .columns { display: flex; gap: 32px; padding: 8px 24px 24px; align-items: flex-start; }
.explorer .controls { flex: 0 0 320px; min-width: 0; }
.explorer .view { flex: 1; min-width: 0; max-width: 950px; }
.explorer .columns * { scroll-margin-top: 104px; } /* clear of the header */
.explorer select, .explorer input[type=text] { height: 30px; min-width: 0; padding: 0 6px; background: white;
                                               border: 1px solid #888; border-radius: 4px; }
.explorer select { appearance: auto; -webkit-appearance: menulist; }
.explorer input[type=text] { width: 100%; }
.explorer input[type=range] { width: 100%; min-width: 0; height: 30px; accent-color: var(--accent); }
.explorer input.unset { accent-color: #888; opacity: 0.5; }
.explorer input[aria-invalid=true] { border: 2px solid var(--fault); }
.explorer .payoffs { display: grid; grid-template-columns: auto 1fr 1fr; gap: 4px 12px; align-items: center;
                     margin-bottom: 8px; }
.explorer .payoffs label { display: grid; grid-template-columns: 16px 1fr; align-items: center; }
.explorer .control { display: grid; grid-template-columns: 112px 1fr 64px; gap: 2px 8px; align-items: center;
                     margin-top: 4px; }
.explorer .control label { overflow-wrap: anywhere; }
.explorer .control select, .explorer .control:not(.slider) input { grid-column: 2 / -1; }
.explorer .control small, .explorer .control .message { grid-column: 1 / -1; }
.explorer .player { margin-top: 10px; padding-top: 10px; border-top: 1px solid #ddd; }
.explorer .player label { font-weight: 500; }
.explorer .message { color: var(--fault); font-size: 13px; overflow-wrap: anywhere; }

.explorer .box { margin: 4px 0; padding: 8px 12px; background: #fff4e0; border-left: 4px solid #b26a00;
                 overflow-wrap: anywhere; }
.explorer .fault { background: #fdecee; border-color: var(--fault); }
.explorer .link { margin: 8px 24px 0; }
.explorer .view:not(.current) .results { opacity: 0.4; }
.explorer .heading { display: flex; flex-wrap: wrap; gap: 0 16px; align-items: baseline; min-height: 33px; }
.explorer .work { color: #555; font-size: 13px; }
.explorer progress { width: 56px; vertical-align: middle; }
.explorer img { display: block; max-width: 100%; height: auto; }
.explorer .sheet { margin: 4px 0 16px; overflow-x: auto; }
.explorer table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
.explorer th, .explorer td { padding: 4px 12px; text-align: right; border-bottom: 1px solid #ddd; }
.explorer tr > :first-child { text-align: left; }
.explorer.lattice tr > :first-child { overflow-wrap: anywhere; }
.explorer pre { margin-bottom: 4px; padding: 6px 10px; font-size: 13px; background: #f3f3f3;
                white-space: pre-wrap; overflow-wrap: anywhere; user-select: all; }

@media (max-width: 799px) {
  .explorer header, .explorer .columns { padding-left: 12px; padding-right: 12px; }
  .explorer [role=tablist] { flex: 1 1 auto; }
  .explorer [role=tab] { padding: 0 10px; }
  .explorer .buttons { order: 1; flex: 1 0 100%; }
  .explorer .buttons button { flex: 1; }
  .explorer .columns { flex-direction: column; align-items: stretch; gap: 12px; }
  .explorer .controls { flex: none; }
  .explorer .link { margin: 8px 12px 0; }
  .explorer th, .explorer td { padding: 4px; font-size: 13px; }
}
</style>
