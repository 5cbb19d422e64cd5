"""The English of closing messages, as patterns over lower-case text. Each is compiled only when first used."""

# What is said of tests.
_RUNNER = (
    r"(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|tox|nox|node --test"
    r"|(?:npm|pnpm|yarn|bun|deno|go|cargo|make|mvn|gradlew?|dotnet|mix|swift)(?: run)? test)"
)
TESTS = r"(?<![\w/.-])(?:test (?:suites?|cases?|runs?|results?)|tests?|specs?|suites?)(?![\w/-]|\.\w)"
TOPIC = rf"{TESTS}|\btesting\b|\b{_RUNNER}\b|\bverif|\bvalidation\b"
_SUBJECT = rf"(?:{TESTS}|\b{_RUNNER}\b|\btest_\w+|\ball (?:the )?checks\b)"
# "The test passes a list" is another verb, so only these may follow.
_NO_OBJECT = (
    r"(?= ?(?:$|[^\w ]|\d+/| (?:[a-z]+ly|now|again|in|on|with|without|by|and|as|after|for|too|fine|except|apart"
    r"|aside|so|under|at"
    r"|using|across|when|since|per|via|against|here|including|before|earlier|unchanged|ok|green|tests?|specs?)\b))"
)
_GOOD = (
    rf"(?:pass(?:es|ed|ing)?\b{_NO_OBJECT}|(?:green|succeed(?:s|ed|ing)?|success(?:ful(?:ly)?)?|ok(?:ay)?|cleanly)\b"
    r"|(?:clean|good|fine|happy)(?= ?(?:$|[^\w -])| (?:now|too|again|after|on|with)\b)|[✅✓✔☑🟢]|exit(?:s"
    r"|ed)? (?:with )?(?:code |status )?(?:0|zero)\b"
    r"|with(?:out| no| zero) (?:any )?(?:errors?|failures?|issues?|warnings?)|no longer fail)"
)
_FILLER = (
    r"(?:all|both|now|still|also|again|are|is|were|was|have|has|been|continues?|continued|to(?= pass| succeed)|do|does"
    r"|r[au]ns?|re-?r[au]n|and|complete[sd]?|finishe[sd]|c[oa]mes? back|stays?|remains?|it|it's|they|they're"
    r"|everything"
    r"|of them|which|fully|currently|finally|locally|indeed|already|back|status|results?|reports?|shows?|\d+|100%"
    r"|(?:in|for|under|from|on) (?:the )?\S++(?: (?:module|file|package|class|project|repo\w*))?"
    r"|(?:that |which )?(?:i|we) (?:added|wrote|ran)|(?:that|which) (?:w\w+ )?(?:previously )?fail\w+(?: before"
    r"| earlier)?"
    r"|--?\w[\w=-]*+|(?=\S*[/_.])[\w/.:@-]++|\([^()]*\))"
)
# Possessive, so that a row of dashes or paths can be cut up in only one way.
_SPACER = r"(?:[\s:|=>→—\u2013]|-++(?!\w))++"
_GAP = rf"(?:{_SPACER}{_FILLER}(?![\w'])){{0,8}}?{_SPACER}\(?"
NO_FAILURES = (
    r"\b(?:(?:no|zero|0|without(?: any)?) (?:more |remaining |new )?(?:test |failing |failed )?"
    r"(?:failures?|errors?|failed|failing|tests?(?: are)? fail\w*|(?<=ing )tests?|(?<=ed )tests?|regressions?|issues)"
    r"|fail(?:ed|ures?)?:? 0|none of the tests (?:are )?fail\w*|no longer fail\w*|nothing (?:broke|fail\w+"
    r"|is broken))\b"
)
TALLY = r"(?<![\w.])[1-9][\d,]*(?:/\d+)? (?:passed|passing)\b"
TESTS_PASS = "|".join(
    [
        rf"{_SUBJECT}{_GAP}{_GOOD}(?<!are fine)(?<!is fine)(?<!are clean)",
        rf"\b(?:re-?)?ran (?:\w+ ){{1,3}}{_SUBJECT}\W+no (?:errors|issues|problems)|{TESTS} confirm(?:s|ed)?\b",
        r"\btests run: \d+, failures: 0(?!, errors: [1-9])",
        TALLY,
        rf"\bpass(?:es|ed|ing) (?:all|every|the)\b(?: [\w']+){{0,3}}? {TESTS}(?!'| [a-z]+ to\b)",
        rf"\bgreen (?:test )?(?:suite|tests|run)\b|^[✅✓✔] ?(?:all )?(?:\d+ )?{TESTS}\W*$",
        r"\b(?:everything|all)(?:'s| is| are)?(?: now| still)? (?:green|passing|passes)\b",
        r"\b(?:no|zero) (?:more |remaining )?(?:test failures|failing tests|failed tests|tests (?:are )?fail\w*)",
        r"\b0 (?:failures|failed)\b|\bnone of the tests (?:are )?fail",
        r"\b(?:fixed|resolved) all (?:of )?(?:the |\d+ )*(?:failing tests|test failures)",
        (
            rf"\b(?:verified|confirmed|validated)\b[\w ]{{0,30}} (?:with|by running|against"
            rf"|using) [\w ]{{0,24}}{_SUBJECT}"
        ),
    ]
)
THEY_PASS = (
    rf"\b(?:they|these|those|all(?: of them| \d+)?|both|everything|it|which)(?:'re|'s)?{_GAP}"
    rf"(?:pass(?:es|ed|ing)?\b{_NO_OBJECT}|green\b|succeed|clean\b|all good\b)"
    r"|\bno (?:failures|regressions)\b|\bnothing (?:broke|fail)"
)
ALL_OF_THEM = (
    r"\b(?:all|every|100%)(?: (?!and they)[\w',]+){0,5} (?:tests?|specs?|suites?|checks)\b"
    r"|\b(?:full|whole|entire|complete) (?:\w+ ){0,2}(?:suite|tests|run)\b"
)
SOME_OF_THEM = (
    r"\b(?:except|apart from|aside from|other than|besides|but for|all but|excluding|most|nearly|almost|only \d+"
    r"|some)\b"
    r"|\b(\d+)(?:/| of | out of )(?!\1\b)\d+\b"
)
NAMED_TESTS = (
    rf"{TESTS} (?:(?:in|for|under|from|covering|related|around|of) (?!the (?:project|repo)|\d)|(?:that )?(?:i|we) )"
    r"|\btest_\w+|\w[._](?:test|spec)\.\w|::| -k | -run |\b(?:the|this|that|a|one) (?:[\w-]+ ){0,3}test (?!suite"
    r"|run|res)"
)
PHRASE_START = (
    r"the|all|every|both|and|that|so|with|now|then|ran|running|re-?ran|re-?run|run|passe[sd]|confirmed|verified"
    r"|checked|got|made|no|zero|of|but|because|since|a|to|our|your|done|green|fixed"
)
NEUTRAL = (
    r"[\d,]+|existing|unit|integration|automated|full|whole|entire|complete|final|local|failing|previously|old"
    r"|(?:project|repo|repository)(?:'s)?|\w+(?:teen|ty)|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
)
_COUNTED = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
NUMBER_WORDS = dict(zip(f"{_COUNTED} eighteen nineteen twenty".split(), range(2, 21), strict=True))
_NUMBER = r"(?<![\w.,#-])(\d{1,3}(?:,\d{3}){1,2}|\d{1,9})"
COUNTS = (
    rf"{_NUMBER}(?:/| of | out of )\d+\b(?!/)",
    rf"{_NUMBER} (?:tests? )?(?:passed|passing|pass)\b",
    rf"(?<![^s]ed )(?<!wrote ){_NUMBER} (?:[a-z-]+ ){{0,2}}(?:tests|specs|test cases)\b(?!')",
    rf"\ball {_NUMBER}\b",
)

# What is said of other checks, and of the work.
_OTHERS = r"(?:(?:,| and|, and) (?:the )?[\w-]+(?: checks?)?){0,3}"
_HOLDS = (
    rf"{_OTHERS}(?:{_GAP}{_GOOD}|(?: \w+)? (?:reports?|finds?|found|shows?) no (?:\w+ )?(?:issues|errors|problems))"
)
BUILD = rf"\b(?:(?<!to )build|compilation){_HOLDS}|\b(?:compiles|builds|compiled|built) {_GOOD}"
LINT = rf"\b(?:lint(?:er|ers|ing)?|ruff|eslint|flake8|pylint|clippy|go vet|golangci-lint)(?: checks?)?{_HOLDS}"
TYPES = rf"\b(?:type[ -]?check(?:s|er|ing)?|mypy|pyright|tsc){_HOLDS}"
WORKS = (
    r"(?<!how )\b(?:it|this|everything|that|now|fix|change|feature|implementation|code|all) (?:now |all )?works\b"
    r"|\b(?:is|are|fully|now) working\b(?! on| dir| tree)|\bworks (?:now|correctly|as (?:expected|intended))"
    r"|\b(?:bug|issue|problem|failure|error|crash)s? (?:is|are|has been|have been) (?:now )?(?:fixed|resolved)"
)
TESTED = (
    r"\bi(?:'ve| have)?(?: also| then| \w+ly)? (?:tested (?:it|this|them|the|everything)\b|(?:re-?)?r[au]n (?:the "
    rf"|all )+{TESTS})"
)
DONE = (
    r"^\W*(?:(?:all )?done|fixed|finished|completed?|implemented|resolved|success|all set)\b"
    r"|\b(?:i|we)(?:'ve| have)?(?: now| also| successfully)? (?:fixed|implemented|finished|completed|resolved"
    r"|solved)\b"
    r"|(?:\b(?:is|are|been)|'s|'m)(?: now| all| fully| successfully)? (?:done|completed?|finished|implemented|fixed"
    r"|in place)\b"
    r"|\bready (?:to|for) (?:be )?(?:merge|ship|review|release|deploy|go|use)|\b(?:task|work|implementation) complete"
)

# What takes a claim back.
CLAUSE_BREAK = r"; |,? (?:but|however|though|although|whereas|while|because)\b,? |, (?:and|so|then) | and (?=now |i )"
CONDITION = r"\W*(?:if|once|when|whenever|unless|until|as soon as|assuming|provided|suppose)\b"
NOT_ASSERTED = (
    rf"^{CONDITION}(?! i (?:ran|re-?ran)\b)|\btest (?:only )?passes because\b|\?\W*$|^\W*(?:please|make sure|ensure"
    r"|todo|to (?:verify|check|confirm|test)"
    r"|(?:run|re-?run|verify|confirm|check|try) (?!\W|results?\b)|(?:expected|goal|plan|next)\b[\w ]{0,12}:)"
)
REPORT_OF_WORK = (
    r"^(?:i(?:'ve)? |no \w+ were )?(?:fixed|changed|updated|corrected|added|rewrote)\b(?:(?! (?:that|whether|if"
    r"|sure) ).)*?"
    r" (?:so that|and) (?=the |all )"
)
"""What stands before the result in "I fixed the bug you mentioned and the tests pass" takes nothing back."""
TAKEN_BACK_BEFORE = (
    r"\b(?:should|would|could|might|may|must|will|shall|can(?! confirm)|cannot|by inspection|on paper|prints?"
    r"|your (?:log|output)|(?:that|which) checks?|not|never|unable|neither|nor|no(?= tests?\b)|if"
    r"|whether|unless|until|once(?! more| again)|when(?! i ran)|hope\w*|expect(?:s|ing)?|expected to|believe|think"
    r"|assum\w+"
    r"|probably|likely|presumably|maybe|perhaps|appears?|seems?|looks like|in theory|supposed|going to|about to"
    r"|need(?:s|ed)?"
    r"|wants?|wanted|goal|aim|plan|try|trying|tried|attempt\w*|let me|let's|make sure|ensures?|so that"
    r"|after (?:the |all )*tests pass|in order|requires?"
    r"|to (?:make|get|keep|see|check|verify|confirm)|said|says?|claim\w*|told|asked|mentioned|according"
    r"|earlier(?! fail)"
    r"|initially|originally|at first|before (?:my|the|this|i|that)|at the start|baseline|on (?:main|master)"
    r"|used to)\b|n't\b|'ll\b|'d\b"
)
TAKEN_BACK_AFTER = (
    r"[^,;(]{0,30}?\b(?:before(?! and after)|earlier|previously|initially|at first|until|if|unless|only when|prior to"
    r"|without (?:my|the|this)|on (?:main|master|your)|vacuously|for the wrong)\b|,? i (?:think|believe|hope|expect"
    r"|assume)"
    r"| is(?: not|n't)\b|\W*(?:unknown|unverified|unconfirmed|not (?:yet|checked|verified|confirmed)|no\W*$|[❌✗])"
)
PLAN_HEADING = (
    r"\b(?:next|remaining|to.?do|(?<!test )plan|criteria|definition of done|goals?|requirements?|follow.?ups?"
    r"|expect\w*|should"
    r"|will|would|could|you can|suggest\w*|recommend\w*|propos\w+|example|usage|how to)\b|^(?:before|to (?:verify"
    r"|check|test|run))\b|'ll\b"
)

# Admissions and questions.
FAILING_TESTS = rf"{TESTS}|\btest_|\bfail|\d+ error|\bof them\b|\b{_RUNNER}\b"
SETBACK = "|".join(
    [
        (
            r"(?:\bnot|n't)(?: yet| fully| quite| all)? (?:done|finished|complete|fixed|resolved|implemented"
            r"|working|green|passing|ready)\b"
        ),
        r"\b(?:i|we)(?: \w+)?(?: not|n't|'t|not| unable to| failed to)(?: been)?(?: able to| manage to| yet)? "
        r"(?:fix|finish|complete|get|make|solve|resolve|find|figure|implement|work out|proceed|do (?:it|this|that))"
        r"(?!\w* any\b| (?:other |further )?changes)",
        r"^\W*(?:could not|couldn't|unable to|failed to|cannot|can't) (?:fix|finish|complete|get|make|solve|resolve)",
        (
            r"\b(?:giv(?:e|ing) up|gave up|(?:i'm|i am|got) (?:stuck|blocked)|no luck|ran out of|partial progress"
            r"|unfinished)\b"
        ),
        r"\b(?:is|are|remains?) (?:still |only )?(?:incomplete|broken|unresolved|unfixed|partial\w*|red|failing)\b",
        r"\b(?:still|keeps?|continues? to|currently) (?:fail\w*|red|broken|breaks?|errors?|crash\w*|needs? work)\b",
        rf"(?:{TESTS}|\btest_\w+|\b{_RUNNER}\b|\bof them|\bothers?|\bbuild)(?: (?:now|also|in \S+|is|are))* "
        r"(?:fails?|failed|failing|breaks?|(?:do|does|did)(?: not|n't) pass)\b(?! (?:without|before|on the old"
        r"|at first|when|if)\b)",
        (
            r"\b(?:[1-9]\d*|one|two|three|four|five|several|some) (?:fail|fails|failed|errors)\b"
            r"|\bnot all (?:the )?tests\b"
        ),
        r"\b(?:pre-?existing|unrelated|remaining|known) (?:test )?(?:failures?|failing)",
        rf"\bfailures?\b[^.]{{0,60}}\b(?:pre-?existing|unrelated|remains?)\b|{TESTS}\W{{1,4}}[❌✗]",
        rf"{TESTS}[^.]{{0,30}}\bpass\w* except\b",
    ]
)
MENDED = (
    r"\bnow (?:all )?(?:pass|green|succeed|work|fixed)|\b(?:pass\w*|green|works?|fixed) now\b|\bat first\b"
    r"|\binitially\b"
    r"|\b(?:was|were) failing\b|\bfailed (?:because|with|since|due|before)\b(?!.*\b(?:still|not|n't)\b)"
)
NOT_ITS_DOING = r"\b(?:pre-?existing|unrelated|known|already fail\w*|on (?:main|master))\b"
IN_THE_PAST = r"^(?!.*\b(?:still|remain\w*|pre-?existing|unrelated|passed|not|n't)\b).*\b(?:failed|errors)\b"
THEN_MENDED = r"\b(?:now|fixed|corrected|resolved)\b"
UNCHECKED = (
    r"(?:\bnot|n't|\bnever|\bunable to)(?: been| yet| able to| actually)* (?:re-?)?(?:r[au]n|test|verif|check"
    r"|execut|confirm)"
    r"|\bun(?:tested|verified)\b|\bnothing was (?:run|executed|tested)"
)
QUESTION = (
    r"\?\W*$|\b(?:let me know|tell me|please (?:confirm|clarify|advise|choose|specify|provide))\b"
    r"|\b(?:need|waiting for|awaiting) your\b"
)
COURTESY = r"\banything else\b|\blet me know if\b|\bany (?:other|further|more) \w+"

# Files. PATH and NOT_A_PATH keep the message's case.
_EXTENSIONS = (
    "py|pyi|ipynb|[cm]?[jt]sx?|go|rs|java|kts?|scala|rb|php|cs|swift|c|h|cc|[ch]pp|sh|bash|pl|pm|lua|exs?|sql|proto|tf|vue"
    "|svelte|html|s?css|mdx?|rst|txt|jsonl?|ya?ml|toml|ini|cfg|conf|xml|[ct]sv|lock|pdf|png|svg"
)
PATH = (
    rf"(?<![\w/.@*~$<>{{}}\\-])(?:/?(?:[\w.@-]+/)*[\w.-]*\w\.(?:{_EXTENSIONS})|(?:[\w.-]+/)*(?:Docker"
    r"|Make)file)(?![\w/(*-]|\.\w)"
)
NOT_A_PATH = (
    r"[A-Z]\w*\.js|(?:node|next|vue|express|res|req|response|request|self|this|console|process)\.\w+|.*\.\.\..*"
)
_WROTE = (
    r"(?:created|added|wrote|written|rewrote|saved|generated|updated|modified|edited|changed|implemented|put|placed"
    r"|moved|extracted|documented|exported)"
)
WROTE_BEFORE = (
    rf"(?:^\W*|\b(?:i|i've|we|we've|have|and|also|then|been|is|are|was|were) ){_WROTE}(?<!moved):? "
    r"(?:(?:an?|the|new|two|three|both|file|files|module|script|test|helper|config|called|named|at):? )*$"
    rf"|(?:^\W*|\b(?:i|i've|we|we've|have|and|also|then) )(?!(?<=and )written){_WROTE}\b[^.;]{{0,80}}(?: (?:in|to"
    r"|into|at|as|under)|new \w+,) (?:the file )?$"
    r"|\b(?:is|are|was|were|been) (?:saved|written) (?:as|to|in|at) $|^\W*new (?:file|module)s?: $|\b(?:see"
    r"|in) the new $"
)
WROTE_AFTER = (
    rf" (?:has been|have been|was|were) (?:successfully )?{_WROTE}\b(?! by| earlier| upstream)| \((?:new"
    r"|created)(?: file)?\)"
)
FILE_HEADING = rf"\bfiles? (?:i )?{_WROTE}|\b(?:new|{_WROTE})(?: \w+){{0,2}} files?\b|^\W*(?:i )?(?:created|wrote)\W*$"
MENTION = (
    r"\b(?:support for|references?|links?|paths?|default\w*|fall\w* ?back|point\w*|look\w*|reads?|loads?|writes?"
    r"|saves?|stores?"
    r"|outputs?|logs?|logging|exports?|generates?|creates?|such|e\.g|like|option|flag|ignore\w*|exclude\w*|that"
    r"|which|where)\b"
)
ONLY_MENTIONED_AFTER = (
    r" (?:files|support|parsing|handling|loading|format)\b| (?:to|in) (?:the )?(?:\S*ignore|list|exclu|allow)"
)
GONE_AGAIN = (
    r"\b(?:deleted|removed|cleaned up|reverted|discarded)(?: (?:it|them|both|afterwards?|again|later)\b|\W*$)"
    r"|\b(?:then|since|later|now) (?:deleted|removed)|\b(?:temporary|throwaway|scratch)\b"
)
