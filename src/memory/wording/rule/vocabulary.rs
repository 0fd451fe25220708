//! The phrases by which rules are known.

pub const FILLERS: &str = "nope|nah|ok|okay|yes|yeah|and|also|but|so|oh|hey|ugh|again|actually|please|pls|plz|kindly|\
    btw|by the way|fyi|just so you know|so you know|for the record|heads up|just|then|plus|in general|as i said|like i said|i told you to|i told you|i said|\
    i want you to|id like you to|i would like you to|make sure to|make sure you|make sure|be sure to|remember to|try to|\
    lets|let us";
pub const POLITE: &str = "can you|could you|would you";
/// What may come before a colon, and still leave the rest the user's own words.
pub const ANNOUNCEMENTS: &str = "rule|rules|note|important|remember|reminder|convention|conventions|preference|\
    preferences|policy|thing|things|future|from now on|going forward|fyi|btw|also|ps|again|heads up";
pub const FOR_NOW: &str = "yet|for now|right now|this time|this once|today|tonight|tomorrow|this week|until|till|\
    at the moment|for the moment|for this one|for this task|for this change|this pr|this commit|this session|\
    this branch|this ticket|temporarily|while i|while im|while we|never mind|nevermind";
pub const FOR_GOOD: &str = "from now on|from here on|going forward|in future|in the future|for the future|\
    for future reference|henceforth|as a rule|as a general rule|house rule|by convention|our convention|our policy";
pub const EVERY_TIME: &str = "unless i|unless asked|unless told|unless explicitly|without asking|without checking|\
    without my|every time|each time|any time|anytime|whenever|before every|after every|before each commit|\
    before any commit|at all times|anymore";
pub const IN_THE_PROJECT: &str = "in this repo|in this project|in this codebase|in this repository|on this project|\
    for this project|for this repo|on this repo|around here";
pub const PROJECTS: &str = "repo|repository|monorepo|project|codebase|code base|app|service|library|crate|package|\
    firmware|game|site|tool|cli|team|company";
pub const JOINERS: &str = "dont|always|never|ever|unless|without|every|instead|pls";
pub const NO_NOUNS: &str = "the|a|an|of|to|and|or|is|are|with|for|always|never";
pub const MUST: &str = "should|must|have to|has to|need to|needs to";
pub const REPORTS: &str = "says|said|reads|wrote|claims|states|suggests|suggested|recommends|told me|according to|\
    translate|rephrase|reword|proofread";
/// The first words of a statement or a question, and not of an order.
pub const SUBJECTS: &str = "i|im|ive|id|ill|it|its|this|that|thats|these|those|the|a|an|there|theres|they|theyre|he|\
    she|we|were|weve|well|you|youre|my|our|your|their|some|nothing|none|everything|something|users|if|as|because";
pub const ASKING: &str = "why|how|what|whats|where|which|who|is|are|does|did|do we|do you|do i|can|could|would|\
    should|shall|will|was";
/// What points at one thing at hand.
pub const AT_HAND: &str =
    "it|this|that|these|those|them|there|the|here|one|ones|option|anything|everything|both";
/// Those of them that point wherever they stand.
pub const POINTERS: &str = "it|this|these|those|them|here|one|ones";
/// The user has had to say it before.
pub const REPETITIONS: &str = "how many times|i keep telling|i keep saying|i already told you|ive told you|\
    i told you before|second time|third time|for the last time|once again";
/// How the verbs start by which work is sent on.
pub const SENDING: [&str; 8] = ["commit", "push", "merg", "deploy", "tag", "releas", "publish", "ship"];
/// Beside the habits, what else an agent is often told always or never to do.
pub const DEEDS: &str = "abbreviate|accept|access|alias|annotate|apply|approve|assert|assume|avoid|await|back|base|be|\
    block|branch|break|bring|build|bypass|capitalize|cast|change|check|cherry-pick|choose|cite|clean|close|comment|\
    commit|compile|confirm|connect|convert|copy|declare|default|define|delete|depend|describe|do|document|downgrade|\
    drop|duplicate|end|escape|execute|exit|export|expose|fix|follow|give|guess|handle|hand-edit|ignore|implement|\
    inline|invent|kill|label|let|link|lint|list|lock|look|make|mark|mention|migrate|move|mutate|nest|omit|open|\
    overwrite|panic|pass|paste|patch|pin|place|plan|prefix|propose|publish|pull|query|quote|raise|read|rebuild|\
    refactor|reference|regenerate|release|rely|remove|rename|reset|restart|return|reuse|revert|review|rewrite|\
    sanitize|save|say|search|send|set|share|ship|show me|sleep|sort|speak|specify|spell|split|start|stash|stick|\
    suggest|tag|talk|target|tell|test|throw|translate|treat|trust|type|typecheck|unwrap|upgrade|upload|validate|\
    verify|wait|want|warn|work|sudo|git|docker|rm";
/// After "always" or "never", these tell what happens, or how the product is to behave.
pub const NO_DEEDS: &str = "get|got|see|saw|seen|heard|knew|thought|said|ran|came|went|made|hit|reach|receive|seem|know|\
    understand|forget|forgot|lose|lost|found|took|show|display|render|hide|redirect|null|empty|true|false|zero|visible|\
    good|nice|happy|gonna|mind";
/// What one does again and again while coding.
pub const HABITS: &str = "use|commit|push|force|force-push|merge|rebase|amend|squash|add|write|put|leave|include|mock|\
    install|import|hardcode|hard code|hard-code|create|edit|touch|modify|deploy|log|print|ask|apologize|\
    apologise|run|skip|bump|introduce|swallow|catch|allocate|store|sign|call|name|indent|disable|suppress|\
    reformat|summarize|summarise|explain|stage|generate|keep|prefer|answer|reply|respond|wrap|format|update";
/// What an agent makes again and again.
pub const PRODUCTS: &str = "commit messages|commit titles|commit subjects|commits|prs|pull requests|pr titles|\
    pr descriptions|branch names|branches|comments|docstrings|answers|replies|responses|explanations|summaries|\
    migrations|new code|all code|documentation|docs|new files|new tests|variable names|every pr|every commit|\
    every change|every new|each pr|each commit";
/// What a project has many of, and conventions for.
pub const PARTS: &str = "test|tests|specs|fixtures|endpoint|endpoints|route|routes|handler|handlers|migration|migrations|\
    component|components|function|functions|module|modules|class|classes|query|queries|import|imports|file|files|\
    script|scripts|timestamp|timestamps|dates|times|money|amounts|prices|ids|strings|secrets|config|logging|logs|\
    errors|styles|types|dependencies|deps|feature|features|change|changes|release|releases|pr|commit|branch";
/// After "no", these tell how things went.
pub const OUTCOMES: &str = "errors|error|failures|warnings|changes|change|issues|problems|problem|worries|thanks|\
    results|logs|output|bugs|crashes|questions|need|luck|idea|difference|commits|messages|rows|data|items|matches";

/// With one of these, a sentence tells what happens, and not what is to be done.
pub const FAULTS: &str = "fail|fails|failing|failed|broken|break|breaks|wrong|slow|flaky|red|missing|empty|stale|late|\
    happen|happens|works|passes|crash|crashes|fine|still|seem|seems|look|looks";

/// Of each list, a project uses one.
pub const RIVALS: [&str; 9] = [
    "npm|pnpm|yarn|bun",
    "pip|uv|poetry|pipenv|conda|pdm",
    "jest|vitest|mocha",
    "pytest|unittest",
    "prettier|biome",
    "tabs|spaces",
    "single|double",
    "british|american",
    "english|french|german|spanish|italian|portuguese|dutch|russian|chinese|japanese|korean",
];
/// A sentence of its own that makes a rule of the one before it.
pub const STRESSES: &str = "always|ever|every time|no exceptions|never do that again|never do that|dont do that again|stop doing that";
