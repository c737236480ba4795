"""Every word that the grammar knows, and the cue that it gives.

A cue is written in capitals, so that it cannot be taken for a word of the sentence, which is in lower case.
"""

import re

from firsthand.query.sentences.words import DETERMINERS

PERSON = "(?:i|we|she|he|they|you)"
OWNER = "(?:my|our|her|his|their|your|the)"
THINGS = "(?:objects?|things?|items?|tools?|utensils?|stuff|equipment|everything|anything|something|actions?|steps?)"
PLACES = "(?:places?|locations?|spots?|rooms?|areas?|stations?|whereabouts)"
KNOW = "(?:know|remember|recall|see|check|find out|figure out|work out|look up|say|ask)"
WHICH = "(?:what|which)"

# Where several patterns fit at one word, the first counts. "POLITE" and "FILLER" say nothing about the question.
PATTERNS = [
    ("UNSUPPORTED", "remind (?:me|us) to|(?:are|can) you do(?:ing)?|^do (?:i|we) have|^give me (?:the|my) OBJECT$|^what do (?:i|we) need$"),
    # Asking for something
    ("FIND", f"^(?:have|has|did) (?:you|anyone|anybody) (?:seen?|spotted)|(?:should|could|do) {PERSON} look for"),
    ("WHERE FIND", f"where (?:might|could|would|can)(?! {PERSON} (?:put|leave|use|get|keep|set|place|take)\\b)"),
    ("POLITE", "do you (?:think|reckon|suppose)|did you say|i think"),
    ("POLITE", "(?:just )?out of (?:curiosity|interest)|quick one|real quick|quickly|for the record|by any chance"),
    ("POLITE", "(?:if|when) (?:you (?:can|could|know|do not mind|have a moment)|possible)|do me a favou?r|if you please"),
    ("POLITE", "(?:i )?(?:would|had) (?:be grateful|appreciate it) if you (?:could|would)|are you able to|you know"),
    ("POLITE", "(?:i am |i was |am )?interested (?:in|to know)|(?:does )?any(?:one|body) know|let's see|let me think"),
    ("POLITE", "dear|buddy|mate|computer|siri|alexa|google|alright|all right|wait|listen|oops|argh|ah|er|btw|ta|^right|^say"),
    ("POLITE", "(?:the )?(?:user|she|he) (?:asks|is asking|wants to know)|^(?:query|q)|(?:i |we )?(?:need|want) to(?= find)"),
    ("FIND", f"(?:can|could|do|would|will|might) {PERSON} find(?! out)|(?:can|could) not (?:seem to )?(?:find|locate)"),
    ("FIND", "(?:look(?:ing)?|search(?:ing)?) for(?! (?:all|every|the times))|lost|lose|misplaced?|missing|mislaid"),
    ("FIND", "(?:what )?(?:has |have )?(?:happened to|become of|became of)|locate|track down|trying to find"),
    ("FIND", f"what (?:did|have|has) {PERSON} (?:do|done) with(?= {OWNER} | OBJECT)|end(?:ed|s)? up|got to(?= *$)"),
    ("POLITE", f"(?:can|could|would|will|do|did) (?:you|u)(?: please| possibly| maybe| happen to)? {KNOW}"),
    ("POLITE", "(?:can|could|would|will) (?:you|u)(?: mind| be able to| be so kind as to)?|is it possible to"),
    ("POLITE", f"(?:i |we )?(?:(?:can|could|do) not|no longer|(?:am |was )?trying to) (?:seem to |quite )?{KNOW}"),
    ("POLITE", f"(?:i |we )?(?:(?:had|would) (?:like|love)|wants?|wanted|needs?|wish) to {KNOW}"),
    ("SHOW", "^(?:i|we) (?:(?:had|would) like|want|need)(?! to)"),
    (
        "POLITE",
        f"(?:can|could|may) i (?:{KNOW}|get|have)|let (?:me|us) {KNOW}|(?:have you |got )?(?:any|no) (?:idea|clue)",
    ),
    ("POLITE", "(?:i )?(?:am |was |have )?(?:wonder(?:ing)?|curious|forgot(?:ten)?|forget|not sure)|find out|look up"),
    ("POLITE", "please|pls|plz|kindly|thanks?(?: you)?(?: a lot| so much| very much| in advance)?|thx|cheers|sorry"),
    ("POLITE", "hey(?: there)?|hi(?: there)?|hello|ok(?:ay)?|um+|uh+|hm+|oh|ugh|yo|well|excuse me|firsthand|assistant"),
    ("POLITE", "good (?:morning|afternoon|evening)|(?:one |a )?(?:quick )?question|by the way|help(?: me| us)?|for me"),
    (
        "POLITE",
        "on earth|in the world|the (?:heck|hell)|according to the (?:memory|video|footage)|remember|recall|know",
    ),
    ("SHOW", "(?:show|tell|give|remind|showing|telling|reminding)(?: me| us)?(?: about| of)?|(?:a )?list(?: of| out)?"),
    (
        "SHOW",
        "(?:walk|take|run|talk) (?:me|us) through|display|report|describe|(?:pull|bring) up|calculate|compute|identify|determine|(?:add|sum) up|check|retrieve|enumerate|get me|name(?= the| all| every)",
    ),
    (
        "SHOW",
        f"(?:find|search for|look for|^return|^get)(?: me)?(?= (?:all|every|each|wh\\w+|how|(?:the )?(?:times|moments|{THINGS})))",
    ),
    ("EACH", "(?:each|every) (?:single )?(?:time|occasion|instance|moment)|whenever|wherever|everywhere"),
    # The kinds of question
    (
        "WHEN LAST",
        "how long ago|how recently|how long (?:has it been |is it )?since|how many (?:minutes|hours|days) ago",
    ),
    ("LONG", "(?:for )?how long(?: for)?|how much (?:total )?time|how many (?:seconds|minutes|hours)|duration"),
    ("LONG", "(?:the )?(?:total|overall|amount of|length of) (?:\\w+ing |usage )?time|time(?= (?:\\w+ )?spen[dt])"),
    ("OFTEN", "how (?:often|frequently)|(?:how many|number of) (?:different |separate )?(?:times|occasions)"),
    ("OFTEN", "(?:how many|number of)(?= visits| uses| pick| trips| interactions| holds)|count|frequency"),
    ("WHAT OFTEN", f"(?:how many|number of) (?:different )?{THINGS}"),
    ("LONG", "how much(?= (?:did|have|has|do|does) (?:\\w+ )+?used?\\b| was (?:\\w+ )+?used)"),
    ("WHEN", f"{WHICH} (?:times?|days?|dates?|points?|moments?|hours?|occasions?|periods?|recordings?|videos?|hands?)"),
    ("WHERE EACH", f"{WHICH} (?:other |different )?(?:places|locations|spots|rooms|areas)|how many (?:different )?places"),
    ("WHERE", f"{WHICH} (?:other |different )?{PLACES}|where ?abouts|where"),
    ("WHAT ORDER", f"{WHICH} (?:order|sequence)"),
    ("FILLER", "(?:at|in|on|during) which(?= (?:i|we|she|he|they|the|my)\\b)"),
    ("WHAT", f"{WHICH}(?: else)?(?: other| kinds? of| sorts? of)? {THINGS}"),
    ("WHICH", WHICH),
    ("AFTER", f"when {PERSON} (?:was |were |had )?(?:finished|done)(?: with)?"),
    ("AFTER WHAT", "then what"),
    ("WHEN", "when"),
    ("WITH", "(?:at )?the same (?:time|moment)(?: as| that| with)?|simultaneous(?:ly)?|together|alongside|along with"),
    ("WITH", f"(?:in |with )?(?:{OWNER} )?(?:other|free|opposite) hand|in (?:combination|addition|parallel)(?: to)?"),
    ("WITH", "as well as|besides|combined?(?= .*with)|paired?|accompan(?:y|ied|ies)|concurrently|(?:goes|go|went) with"),
    ("LAST TIMES", "(?<=what was )the last time|(?<=what is )the last time"),
    ("FIRST TIMES", "(?<=what was )the first time|(?<=what is )the first time"),
    ("LAST", "(?:the )?(?:very )?(?:last|latest|most recent(?:ly)?|final(?:ly)?)(?: known)?(?: time)?"),
    ("FIRST", "(?:the )?(?:very )?(?:first|earliest)(?: time)?|originally|initially"),
    ("FILLER", "all (?:day|together|told)(?: long)?"),
    ("EACH", "usually|normally|typically|generally|tend to|always|all(?: of)?|every|each|ever|habitually|often|usual"),
    ("MOST", "(?:the )?(?:most(?: often| commonly| frequently| of the time)?|mostly|longest)"),
    (
        "ORDER",
        "(?:the )?(?:chronological )?(?:order|sequence)|timeline|chronological(?:ly)?|one (?:after another|by one)",
    ),
    (
        "ORDER",
        "(?:from )?(?:start|beginning) to (?:finish|end)|step by step|summar(?:y|ise|ize)|rundown|recap|overview",
    ),
    ("TIMES", "(?:the )?(?:times|moments|occasions|instances|periods|clips) where"),
    ("FILLER", "(?:this|that) time|at (?:any|some) (?:point|time)|at the time|(?:the )?(?:action|step|task|activity)(?= ACTION)"),
    ("FILLER", "(?<=ACTION )(?:action|step|task|activity|phase)|(?:(?:the )?(?:object|place|thing|action) )?(?:called|named|labell?ed)"),
    ("HISTORY VISIT", "(?:visits|trips)(?= to| at| *$)|ma[dk]e(?= to PLACE| to the)"),
    ("HISTORY", "history|usage|uses(?= of)|interactions?|log|activity"),
    ("TIMES", "(?:the )?(?:times?|moments?|occasions?|timestamps?|instances?|periods?|clips?)"),
    ("PUT", f"places?(?= (?:OBJECT|{OWNER}|it)\\b)(?! the (?:\\w+ )+(?:was|is|has))"),
    ("PLACES", f"(?:the )?(?:different |current )?(?:{PLACES}|position)"),
    ("THINGS", f"(?:the )?(?:other |different )?{THINGS}"),
    # How the subject bears on the answer
    ("AT", "next to|close to|in front of|out of|on top of"),
    ("BEFORE", "(?<=OBJECT )follow|(?<=ACTION )follow|preceded by"),
    ("AFTER", "(?<=OBJECT )precede|(?<=ACTION )precede|followed by"),
    ("AFTER", "after(?:wards?)?|(?:the )?next|follow(?:s|ed|ing)?|subsequent(?:ly| to)?|once|then(?= *$)"),
    ("BEFORE", "before(?:hand)?|prior(?: to)?|preced(?:e|es|ed|ing)|(?:the )?previous(?:ly)?|ahead of|leading up to"),
    (
        "WHILE",
        "while|whilst|during|throughout|as part of|in the (?:middle|course) of|involved(?: in)?|as(?= (?:i|we|s?he)\\b)",
    ),
    # Verbs
    ("USE", f"(?:in|into) {OWNER} hands?|in hand|h[oe]ld(?:ing)? on ?to|(?:ma[dk]e )?use of|(?:keep|kept|have|had) hold of"),
    ("USE", "(?:work|interact|play|fiddl|deal)(?:e|s|ed|ing|t)? with|work(?:s|ed|ing)? on"),
    ("USE", "us(?:e|es|ed|ing)|h[oe]ld(?:s|ing)?|handl(?:e|es|ed|ing)|touch(?:es|ed|ing)?|carr(?:y|ies|ied|ying)"),
    ("USE", "grip(?:s|ped|ping)?|manipulat(?:e|ed|ing)|operat(?:e|ed|ing)|utili[sz]ed?|wield(?:ed)?|need(?:ed|s)?|required?|mov(?:e|ed|ing)(?! to| on)"),
    ("DO", "take place|took place|(?:going|went) on|up to|happen(?:s|ed|ing)?|occur(?:s|red)?|doing|done|busy"),
    (
        "DO",
        "work(?:s|ed|ing)?|perform(?:s|ed|ing)?|start(?:s|ed|ing)?|beg[aiu]n|finish(?:es|ed|ing)?|stop(?:ped)?(?! by| at)",
    ),
    ("TAKE", "(?:come|comes|came) from|pick(?:s|ed|ing)?|pick ?ups?|t(?:ake|akes|ook|aken|aking)|grab(?:s|bed|bing)?"),
    (
        "TAKE",
        "fetch(?:es|ed|ing)?|lift(?:s|ed|ing)?|reach(?:es|ed|ing)? for|grasp(?:s|ed|ing)?|collect(?:ed)?|retrieved",
    ),
    ("TAKE", "found|(?:(?<=\\bi )|(?<=\\bwe )|(?<=he ))find|(?:go|went) for|snatch(?:ed)?|remove(?:d|s)?(?= (?:\\w+ )+from)|pull(?:ed)?|(?:switch|mov)(?:e|ed)? (?:on )?to"),
    ("FIND", "find"),
    ("GET", "get|gets|got|gotten|getting"),
    ("PUT DOWN", "let(?:s|ting)? go(?: of)?|releas(?:e|es|ed|ing)|put ?downs?|drop(?:s|ped|ping)?"),
    (
        "PUT",
        "put(?:s|ting)?|leav(?:e|es|ing)|left|set(?:s|ting)?|plac(?:e|es|ed|ing)|la(?:y|id)|stash(?:ed)?|stow(?:ed)?",
    ),
    ("PUT", "return(?:ed)?|stick|stuck|park(?:ed)?|dump(?:ed)?|deposit(?:ed)?|toss(?:ed)?|chuck(?:ed)?|plonk(?:ed)?|rest(?:ed)?|abandon(?:ed)?|h[au]ng"),
    ("PUT EACH", "keeps?|kept|stor(?:e|es|ed)"),
    ("DOWN", "down|aside"),
    ("SEE", "see|saw|seen|spotted"),
    (
        "VISIT",
        "visit(?:s|ed|ing)?|trip|go(?:es|ing|ne)?|went|stand(?:ing)?|stood|stay(?:s|ed|ing)?|stop(?:ped)? (?:by|at)",
    ),
    ("VISIT", "arriv(?:e|ed)|present|head(?:ed)?|enter(?:ed)?|sit(?:ting)?|sat|walk(?:ed)?"),
    ("SPEND", "spen[dt]|spends|spending"),
    ("COME", "comes?|came"),
    ("HAVE", "have|has|had|having"),
    ("DID", "do|does|did"),
    ("BEEN", "been"),
    ("BE", "is|are|was|were|am|be|being"),
    # Small words
    ("PERSON", "i|we|she|he|they|you|me|us|(?:the )?(?:camera )?(?:wearer|participant|subject|user|person|patient|worker|operator)"),
    ("PERSON", f"(?:{OWNER} )?hands?"),
    ("FILLER", "in (?:total|all)|altogether|overall|total|so far|at all|(?:right |just )?now|currently|at the moment"),
    (
        "FILLER",
        "(?:in|of|from|during|throughout) (?:the|this|my) (?:whole |entire )?(?:video|recording|footage|session)s?",
    ),
    (
        "FILLER",
        "(?:right|straight)(?= after| before)|just|immediately|directly|shortly|exactly|precisely|roughly|actually",
    ),
    (
        "FILLER",
        "again|earlier|recently|lately|already|yet|also|too|else|so|then|anyway|really|still|even|approximately",
    ),
    ("FILLER", "it|them|there|up|out|back|away|over|if|whether|about|located|anywhere|somewhere|any"),
    ("FILLER", "lying|damn(?:ed)?|darn|bloody|stupid|blasted|maybe|perhaps|possibly|briefly|on average|average"),
    ("FILLER", "(?:the |my )?(?:whole|entire) (?:day|time)|(?:of )?my day|cumulative|each of|specifically|respectively"),
    ("WITH", "with"),
    ("AT", "at|in|on|by|near|inside|around|beside|into|onto|off|from|to"),
    ("FOR", "for"),
    ("OF", "of"),
    ("AND", "and|but"),
    ("DETERMINER", "|".join(sorted(DETERMINERS | {"these"}))),
]
CUE = re.compile("|".join(f"(?<!\\S)({pattern})(?!\\S)" for _, pattern in PATTERNS))

# These change what is asked in a way that no question follows, so they may not pass for a part of a thing's name.
MEANING_CHANGERS = re.compile(
    "not|no|never|nor|or|without|except|only|than|why|who|whom|whose|how|will|shall|should|would|could|must|might"
    "|tomorrow|later|soon|ago|since|until|between|under|behind|because|nearest|closest|best|cheapest|least|both"
    "|twice|morning|afternoon|evening|night|week|weekend|month|year|day|days|hours?|minutes?|seconds|.*[:/].*"
)


def to_cues(text: str) -> list[str]:
    """Return the cues of some words that are separated by spaces. A word that gives none stays as it is."""
    return CUE.sub(lambda match: PATTERNS[int(match.lastindex or 0) - 1][0], text).split()


def is_grammar_word(word: str) -> bool:
    return word in ("can", "right", "may") or CUE.fullmatch(word) is not None
